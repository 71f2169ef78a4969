#pragma once

#include "events/perf_open.h"
