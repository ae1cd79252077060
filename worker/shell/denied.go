package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"convene/contracts/lazyregexp"
	"convene/worker/process"
	"convene/worker/workspace"
)

const (
	// enoughHints is the number of hints after which no more output is scanned.
	enoughHints     = 3
	maxPathsPerLine = 8
)

var (
	// pathInText needs a slash, to tell a path from a word.
	pathInText = lazyregexp.New(`(?:^|[\s'"‘(=` + "`" + `])([\w.-]*/[^\s'"’:;,)` + "`" + `]+)`)
	// scriptPosition is how a shell begins a message: the script's path, and a line number.
	scriptPosition = lazyregexp.New(`^\S+: (line )?\d+:`)
)

// DeniedWrites finds the writes that a fence denied in a process's output, and says what would allow each.
type DeniedWrites struct {
	config *Config
	home   string
	dir    string // where the process starts
	fence  *process.Fence
	hints  []string
}

// WatchDeniedWrites returns a DeniedWrites for a process that starts in dir, inside fence.
// With a nil fence, it finds nothing.
func (s *Shell) WatchDeniedWrites(dir string, fence *process.Fence) *DeniedWrites {
	return &DeniedWrites{config: s.config, home: s.factory.env["HOME"], dir: dir, fence: fence}
}

// Hints returns a message for each denied write that was found.
func (d *DeniedWrites) Hints() []string { return d.hints }

// Scan reads one or more lines of output.
func (d *DeniedWrites) Scan(output string) {
	if d.fence == nil || len(d.hints) >= enoughHints || !mentionsDenial(output) {
		return
	}
	for line := range strings.Lines(output) {
		if mentionsDenial(line) {
			d.scanLine(line)
		}
	}
}

// denials are how the C library, Java and .NET say that access was refused.
var denials = []string{
	"ermission denied", // without its first letter, it matches in either case
	"not permitted", "AccessDeniedException", "' is denied",
}

func mentionsDenial(text string) bool {
	return slices.ContainsFunc(denials, func(denial string) bool { return strings.Contains(text, denial) })
}

func (d *DeniedWrites) scanLine(line string) {
	path := d.pathIn(scriptPosition.ReplaceAllString(line, ""))
	if path == "" || !d.deniedByFenceAlone(path) {
		return
	}
	hint := d.hint(path)
	if !slices.Contains(d.hints, hint) {
		d.hints = append(d.hints, hint)
	}
}

// pathIn returns the real path that a message is about, or "". It takes the last, since a program may begin its
// message with its own.
func (d *DeniedWrites) pathIn(message string) string {
	for _, match := range slices.Backward(pathInText.FindAllStringSubmatch(message, maxPathsPerLine)) {
		path := match[1]
		if !filepath.IsAbs(path) {
			path = d.resolve(path)
		}
		if path != "" {
			return workspace.RealPath(path)
		}
	}
	return ""
}

// resolve returns where a relative path leads, or "" if it is from an unknown folder. The process may have gone
// into a subfolder, so each leading ".." is dropped in turn until the name after them exists.
func (d *DeniedWrites) resolve(relative string) string {
	parts := strings.Split(filepath.Clean(relative), "/")
	ups := slices.IndexFunc(parts, func(part string) bool { return part != ".." })
	for dropped := 0; dropped <= ups; dropped++ {
		if _, err := os.Lstat(filepath.Join(d.dir, filepath.Join(parts[dropped:ups+1]...))); err == nil {
			return filepath.Join(d.dir, filepath.Join(parts[dropped:]...))
		}
	}
	if isBeside := ups == 1 && len(parts) == 2; isBeside {
		return filepath.Join(d.dir, relative)
	}
	return ""
}

// deniedByFenceAlone reports whether path is outside the fence, and could be written without it.
func (d *DeniedWrites) deniedByFenceAlone(path string) bool {
	insideFence := slices.ContainsFunc(d.fence.Writable, func(place string) bool {
		return workspace.Contains(workspace.RealPath(place), path)
	})
	if insideFence || workspace.Contains("/dev", path) {
		return false
	}
	return unix.Access(nearestExisting(path), unix.W_OK) == nil
}

// nearestExisting returns path if it exists, or else the nearest folder above it that does.
func nearestExisting(path string) string {
	for {
		if _, err := os.Lstat(path); err == nil {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (d *DeniedWrites) hint(path string) string {
	refused := "The fence refused a write to " + path
	place := d.placeToAllow(path)
	if d.config.IsProtected(place) {
		return refused + ", which is in your checkout or convene's own folders."
	}
	if rest, inHome := strings.CutPrefix(place, d.home+"/"); inHome {
		place = "~/" + rest
	}
	return fmt.Sprintf("%s. To allow it, put this in convene.yaml: workspace: {writable: [%q]}", refused, place)
}

// placeToAllow returns the tool's own folder in the home folder, such as ~/.m2, or else the folder that holds path.
// If those are protected, it returns path itself.
func (d *DeniedWrites) placeToAllow(path string) string {
	toolDir := regexp.MustCompile(`^` + regexp.QuoteMeta(d.home) + `/(\.local/[^/]+/|\.config/|Library/[^/]+/)?[^/]+`)
	for _, place := range []string{toolDir.FindString(path), filepath.Dir(path)} {
		if place != "" && !d.config.IsProtected(place) {
			return place
		}
	}
	return path
}
