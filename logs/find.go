package logs

import (
	"errors"
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// LastRun is the name that stands for a project's latest run, as "" does.
const LastRun = "last"

// Find returns the run that has this id, or else the only one whose id begins with name, or else the only one whose id
// contains it.
func Find(records, name string) (Dir, error) {
	dirs, err := Runs(records)
	if err != nil {
		return "", err
	}
	return FindAmong(dirs, name)
}

// FindAmong is Find, in what Runs has returned.
func FindAmong(dirs []Dir, name string) (Dir, error) {
	switch {
	case len(dirs) == 0:
		return "", errors.New(`this project has no runs yet: start one with convene run "TASK"`)
	case name == "" || name == LastRun:
		return dirs[0], nil
	}
	for _, way := range []struct {
		verb    string
		matches func(id, name string) bool
	}{
		{"are", func(id, name string) bool { return id == name }},
		{"begin with", strings.HasPrefix},
		{"contain", strings.Contains},
	} {
		var found Dir
		var ids []contracts.RunID
		for _, dir := range dirs {
			if way.matches(string(dir.Run()), name) {
				found = dir
				ids = append(ids, dir.Run())
			}
		}
		if len(ids) > 1 {
			return "", fmt.Errorf("several runs %s %q: %s", way.verb, name, textutil.List(ids))
		}
		if found != "" {
			return found, nil
		}
	}
	return "", fmt.Errorf("no run has %q in its id: convene list shows them", name)
}

// IsClearlyNamed reports whether a name that has found this run can hardly have meant anything else. A word from the
// middle of an id may be a step's name, or the start of a run that is gone.
func (d Dir) IsClearlyNamed(name string) bool {
	id := string(d.Run())
	randomSuffix := id[strings.LastIndex(id, "-")+1:]
	return name == LastRun || strings.HasPrefix(id, name) || strings.HasSuffix(name, randomSuffix)
}
