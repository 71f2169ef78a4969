<?xml version="1.0" encoding="UTF-8"?>
<!-- No events: only wall clock and CPU time. -->
<ps_hwpc_eventlist class="null"/>
