//go:build chaos

package chaos

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// disk is a small ext4 file system in memory, which only one test's goroutine and the processes that it starts can see.
type disk struct {
	dir string
	// loop is its device. While that is open, it can be no other file system's.
	loop *os.File
	// bootID is a file that stands in for the kernel's boot id.
	bootID string
}

const diskSize = 32 << 20

// mountDisk mounts a new disk in root. The calling goroutine gets a mount namespace of its own, for good.
func mountDisk(t *testing.T, root string) (*disk, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("it takes root")
	}
	runtime.LockOSThread() // never unlocked, so that the thread and its namespace end with the goroutine
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, fmt.Errorf("unshare: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("make the mounts private: %w", err)
	}
	loop, err := attachImage()
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = loop.Close() })
	if out, err := exec.Command("mkfs.ext4", "-q", "-b4096", "-m0", loop.Name()).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mkfs.ext4: %w\n%s", err, out)
	}
	d := &disk{dir: filepath.Join(root, "disk"), loop: loop, bootID: filepath.Join(root, "boot_id")}
	if err := os.Mkdir(d.dir, 0o755); err != nil {
		return nil, err
	}
	if err := d.boot(); err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = unix.Unmount(d.dir, unix.MNT_DETACH) }) // a failed reboot leaves none
	if err := unix.Mount(d.bootID, "/proc/sys/kernel/random/boot_id", "", unix.MS_BIND, ""); err != nil {
		return nil, fmt.Errorf("replace the boot id: %w", err)
	}
	return d, nil
}

// attachImage returns a new loop device on an empty image in memory. Both go when their last user does.
func attachImage() (*os.File, error) {
	image, err := unix.MemfdCreate("chaos", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(image)
	if err := unix.Ftruncate(image, diskSize); err != nil {
		return nil, err
	}
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	config := unix.LoopConfig{Fd: uint32(image), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	for {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, fmt.Errorf("find a loop device: %w", err)
		}
		loop, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
		if errors.Is(err, unix.ENXIO) {
			continue // its last user is just leaving
		}
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(loop.Fd()), &config)
		if err == nil {
			return loop, nil
		}
		_ = loop.Close()
		if !errors.Is(err, unix.EBUSY) { // another process was quicker
			return nil, fmt.Errorf("set up %s: %w", loop.Name(), err)
		}
	}
}

func (d *disk) boot() error {
	if err := os.WriteFile(d.bootID, []byte(rand.Text()+"\n"), 0o644); err != nil {
		return err
	}
	if err := unix.Mount(d.loop.Name(), d.dir, "ext4", 0, ""); err != nil {
		return fmt.Errorf("mount %s: %w", d.loop.Name(), err)
	}
	return nil
}

// withRoot calls use with the disk's top folder, once it is sure that this very descriptor is on the disk's own device.
func (d *disk) withRoot(use func(fd int) error) error {
	root, err := os.Open(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var folder, device unix.Stat_t
	if err := errors.Join(unix.Fstat(int(root.Fd()), &folder), unix.Fstat(int(d.loop.Fd()), &device)); err != nil {
		return err
	}
	if device.Mode&unix.S_IFMT != unix.S_IFBLK || folder.Dev != device.Rdev {
		return fmt.Errorf("%s is not on %s", d.dir, d.loop.Name())
	}
	return use(int(root.Fd()))
}

func (d *disk) flush() error { return d.withRoot(unix.Syncfs) }

// commitMetadata puts names on disk without the content of new files, as ext4 does by itself every five seconds.
func (d *disk) commitMetadata() error {
	return d.withRoot(func(fd int) error {
		if err := unix.Fchmod(fd, 0o755); err != nil { // so that there is something to commit
			return err
		}
		return unix.Fsync(fd)
	})
}

// shutDown stops the file system at once. What has not reached its device is lost.
func (d *disk) shutDown() error {
	const shutdown, noLogFlush = 0x8004587d, 2 // FS_IOC_SHUTDOWN and FS_SHUTDOWN_FLAGS_NOLOGFLUSH
	return d.withRoot(func(fd int) error { return unix.IoctlSetPointerInt(fd, shutdown, noLogFlush) })
}

// reboot mounts the disk again, which replays ext4's journal, under a new boot id.
func (d *disk) reboot() error {
	deadline := time.Now().Add(time.Minute)
	err := unix.Unmount(d.dir, 0)
	for errors.Is(err, unix.EBUSY) && time.Now().Before(deadline) { // a process is still on its way out
		time.Sleep(5 * time.Millisecond)
		err = unix.Unmount(d.dir, 0)
	}
	if err != nil {
		return fmt.Errorf("unmount %s: %w", d.dir, err)
	}
	return d.boot()
}

const ballast = "ballast"

// fill takes all the room that is left.
func (d *disk) fill() error {
	return d.withRoot(func(root int) error {
		file, err := unix.Openat(root, ballast, unix.O_CREAT|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		defer unix.Close(file)
		if err := unix.Fallocate(file, 0, 0, diskSize); !errors.Is(err, unix.ENOSPC) {
			return errors.Join(errors.New("the disk did not fill up"), err)
		}
		return nil
	})
}

func (d *disk) makeRoom() error {
	return d.withRoot(func(root int) error { return unix.Unlinkat(root, ballast, 0) })
}

// probeDisk returns why no disk can be mounted here. If one can, it verifies that a power cut is one.
func probeDisk(t *testing.T) (refusal error) {
	probe := func(t *testing.T) {
		d, err := mountDisk(t, t.TempDir())
		if err != nil {
			refusal = err
			t.Skip(err)
		}
		flushed, unflushed := filepath.Join(d.dir, "flushed"), filepath.Join(d.dir, "unflushed")
		must(t, os.WriteFile(flushed, []byte("text"), 0o644))
		must(t, d.flush())
		must(t, os.WriteFile(unflushed, []byte("text"), 0o644))
		must(t, d.commitMetadata())
		must(t, d.shutDown())
		must(t, d.reboot())
		for path, want := range map[string]string{flushed: "text", unflushed: ""} {
			if content, err := os.ReadFile(path); err != nil || string(content) != want {
				t.Errorf("after a power cut, %s holds %q, and not %q (%v)", path, content, want, err)
			}
		}
	}
	t.Run("a power cut loses what was not flushed", probe)
	return refusal
}
