package workspace

import "golang.org/x/sys/unix"

func readBootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // without one, no reboot is noticed
	return id
}
