<?xml version="1.0" encoding="UTF-8"?>
<!-- A sample every 10 milliseconds of CPU time, as profil(3) takes them. -->
<ps_hwpc_profile class="profil">
  <ps_hwpc_event name="ITIMER_PROF" threshold="10000"/>
</ps_hwpc_profile>
