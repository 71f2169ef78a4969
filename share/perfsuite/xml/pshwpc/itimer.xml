<?xml version="1.0" encoding="UTF-8"?>
<!-- A sample every millisecond of CPU time. The threshold is in microseconds. -->
<ps_hwpc_profile class="itimer">
  <ps_hwpc_event name="ITIMER_PROF" threshold="1000"/>
</ps_hwpc_profile>
