/* A profile's tables as its file has them: no samples, and no symbols looked up. */
#pragma once

#include "profile/profile.h"

MUST_USE struct error *profile_tables_read(const char *path, struct profile **out);
