<?xml version="1.0" encoding="UTF-8"?>
<!-- The native events count on any machine. The presets need hardware counters. -->
<ps_hwpc_eventlist class="PAPI">
  <ps_hwpc_event type="native" name="task-clock"/>
  <ps_hwpc_event type="native" name="page-faults"/>
  <ps_hwpc_event type="native" name="minor-faults"/>
  <ps_hwpc_event type="native" name="major-faults"/>
  <ps_hwpc_event type="preset" name="PAPI_TOT_CYC"/>
  <ps_hwpc_event type="preset" name="PAPI_TOT_INS"/>
  <ps_hwpc_event type="preset" name="PAPI_BR_INS"/>
  <ps_hwpc_event type="preset" name="PAPI_BR_MSP"/>
</ps_hwpc_eventlist>
