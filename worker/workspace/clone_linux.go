package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// cloneContent makes a reflink on Btrfs, XFS and the like, and a plain copy elsewhere.
func cloneContent(from, to string) error {
	return copyContent(from, to, func(target, source *os.File) error {
		if unix.IoctlFileClone(int(target.Fd()), int(source.Fd())) == nil {
			return nil
		}
		return copyBytes(target, source)
	})
}
