/* Whether a compiler was told to optimise, as its debug data says. Index files store the values. */
#pragma once

enum optimisation { OPTIMISATION_UNKNOWN, OPTIMISATION_OFF, OPTIMISATION_ON };
