package workspace

func readBootID() string { return readOptional("/proc/sys/kernel/random/boot_id") }
