package workspace

import "golang.org/x/sys/unix"

// cloneContent makes a clone on APFS, and a plain copy elsewhere.
func cloneContent(from, to string) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyContent(from, to, copyBytes)
}
