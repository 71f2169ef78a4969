<?xml version="1.0" encoding="UTF-8"?>
<!-- A sample every millisecond of CPU time. The threshold is in nanoseconds. -->
<ps_hwpc_profile class="perfmon">
  <ps_hwpc_event type="native" name="task-clock" threshold="1000000"/>
</ps_hwpc_profile>
