package testresults

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// goBoolFlags are the flags of go test that take no value.
//
//nolint:misspell // Go's own spelling
var goBoolFlags = strings.Fields(`a artifacts asan benchmem buildvcs c cover failfast fullpath h help json
	linkshared modcacherw msan n race short trimpath v work x`)

var (
	goFailFastFlag = lazyregexp.New(`^--?(test\.)?failfast(=|$)`)
	goTopLevelTest = lazyregexp.New(`^\S+ ((?:Test|Example|Fuzz)[^\s/]*)`)
)

// goCommand is a command line of go test.
type goCommand struct {
	program string
	// New flags go between head and tail: after "test" and -C, which must come first, and before any -args.
	head, tail  []string
	dir         string            // of -C
	flags       map[string]string // with those of GOFLAGS, by their short names
	hasPackages bool
}

func goRun(program string, args []string) wrappedRun {
	c := &goCommand{program: program, tail: args, flags: map[string]string{}}
	c.takeDirFlag()
	if len(c.tail) == 0 || c.tail[0] != "test" {
		return nil
	}
	c.take(1)
	c.takeDirFlag()
	c.parseFlags(strings.Fields(c.query("env", "-json=false", "GOFLAGS")))
	c.parseFlags(c.tail)
	refusesJSON := c.flags["json"] != "" && !c.has("json")
	if refusesJSON || slices.ContainsFunc([]string{"c", "n", "h", "help", "list", "fuzz"}, c.has) {
		return nil
	}
	return c.run
}

func (c *goCommand) take(n int) {
	c.head = append(c.head, c.tail[:n]...)
	c.tail = c.tail[n:]
}

func (c *goCommand) takeDirFlag() {
	if len(c.tail) == 0 {
		return
	}
	if dir, ok := strings.CutPrefix(c.tail[0], "-C="); ok {
		c.dir = dir
		c.take(1)
	} else if c.tail[0] == "-C" && len(c.tail) > 1 {
		c.dir = c.tail[1]
		c.take(2)
	}
}

func (c *goCommand) parseFlags(args []string) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			c.hasPackages = true
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		name = strings.TrimPrefix(name, "test.")
		if name == "args" || name == "" {
			if slices.ContainsFunc(args[i:], goFailFastFlag.MatchString) {
				c.flags["failfast"] = "true"
			}
			return
		}
		if !hasValue {
			value = "true"
			nextIsValue := i+1 < len(args) && !strings.HasPrefix(args[i+1], "-")
			if nextIsValue && !slices.Contains(goBoolFlags, name) {
				i++
			}
		}
		c.flags[name] = value
	}
}

// has reports whether a flag is set, to anything but false.
func (c *goCommand) has(flag string) bool {
	return !slices.Contains([]string{"", "false", "0"}, c.flags[flag])
}

// query returns what another go command prints, or nothing if it fails.
func (c *goCommand) query(args ...string) string {
	cmd := exec.Command(c.program, args...)
	cmd.Dir = c.dir
	output, _ := cmd.Output()
	return string(output)
}

func (c *goCommand) run(w *wrapper) (int, *runnerEnd) {
	added := []string{"-json"}
	if w.KeepGoing && c.has("failfast") {
		added = append(added, "-failfast=false") // for the one in GOFLAGS
		c.tail = slices.DeleteFunc(c.tail, goFailFastFlag.MatchString)
		delete(c.flags, "failfast")
	}
	if w.NoCache && !c.has("count") {
		added = append(added, "-count=1")
	}
	if filter := goFilter(w.Only); filter != "" && !c.has("run") {
		added = append(added, "-run="+filter)
	}

	events := newGoEvents(w, c)
	stdout := &lineWriter{handle: events.handleLine}
	var stderr boundedBuffer
	code := w.run(slices.Concat(c.head, added, c.tail), stdout, io.MultiWriter(os.Stderr, &stderr))
	stdout.flush()
	return code, events.finish(code, stderr.String())
}

// goFilter returns the -run pattern for the wanted tests, or "" for all tests. A subtest needs all of its parent.
func goFilter(only []string) string {
	if len(only) == 0 {
		return ""
	}
	var names []string
	for _, name := range only {
		if match := goTopLevelTest.FindStringSubmatch(name); match != nil {
			names = append(names, regexp.QuoteMeta(match[1]))
		}
	}
	slices.Sort(names)
	filter := "^(" + strings.Join(slices.Compact(names), "|") + ")$"
	if len(filter) > maxFilterSize {
		return ""
	}
	return filter
}
