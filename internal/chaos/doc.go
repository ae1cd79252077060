// Package chaos interrupts real commands of convene at random moments, goes on as a user would, and audits what is
// left. `make chaos` runs it.
//
// CHAOS_KILLS is the number of interruptions over all scenarios, 1,000 by default, and CHAOS_SEED picks their moments.
// Power cuts and full disks need root on Linux, and are skipped elsewhere.
package chaos
