// Package chaos kills real runs of convene at random moments, and resumes them. `make chaos` runs it.
//
// CHAOS_KILLS is the number of kills, 1,000 by default, and CHAOS_SEED picks their moments.
package chaos
