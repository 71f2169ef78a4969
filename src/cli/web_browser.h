/* Opens a page for the user. */
#pragma once

#include "base/error.h"

/* Starts the program that BROWSER names, or on a desktop xdg-open, and does not wait for it. */
struct error *web_browser_open(const char *path);
