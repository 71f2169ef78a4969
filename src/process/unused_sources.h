/* A source of symbols that was asked for and is silently of no use looks like our fault. */
#pragma once

#include "profile/profile.h"
#include "symbols/settings/settings.h"

/* Logs a notice for each given map or debug file that belongs to nothing in the profile. */
void tell_unused_sources(const struct profile *profile, const struct symbol_settings *settings);
