"""From a cohort to what is analysed: injections, exclusions, subjects and design columns."""
