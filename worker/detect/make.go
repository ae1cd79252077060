package detect

import (
	"path"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// makefileName returns the name of the file that make would choose.
func makefileName(f folder) string {
	for _, name := range []string{"GNUmakefile", "makefile"} {
		if f.has(name) {
			return name
		}
	}
	return "Makefile"
}

// makeRule matches the targets of a rule that does something.
var makeRule = lazyregexp.New(`(?m)^([\w -]+)::?[ \t]*(?:` +
	`[^\s=:#][^=\n]*$` + // it has prerequisites, which are no assignment to a variable
	`|(?:#.*)?\n(?:(?:#.*|if.*)?\n)*\t` + // or commands, perhaps after comments and conditionals
	`)`)

func makeCheck(f folder) string {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(f.read(makefileName(f)), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return "make " + target
		}
	}
	return ""
}

var (
	makeInclude  = lazyregexp.New(`(?m)^[-s]?include +(.+)`)
	makeVariable = lazyregexp.New(`(?m)^(?:export +)?(\w+) *[:?+]*= *(.*)`)
	makeUse      = lazyregexp.New(`\$[({](\w+)[)}]`)
	// makeRecipe captures a rule's targets, its prerequisites and its commands.
	makeRecipe = lazyregexp.New(
		`(?m)^([^\s.#:=][^#:=\n]*)::?([^=\n].*)?((?:\n(?:\t.*|#.*|if.*|else.*|endif.*)?)*)$`)
)

// followMake follows the targets that make is given, or else the first.
func (u *usage) followMake(dir string, args []string) {
	dirs, args := cutFlag(args, "-C", "--directory")
	dir = resolve(dir, strings.Join(dirs, "/"))
	names, args := cutFlag(args, "-f", "--file")
	names = append(names, makefileName(u.files.folder(dir)))
	rules := makeRecipe.FindAllStringSubmatch(u.readMakefile(dir, names[0]), -1)

	targets := operands(args)
	if len(targets) == 0 && len(rules) > 0 {
		targets = strings.Fields(rules[0][1])
	}
	for len(targets) > 0 {
		target := targets[0]
		targets = targets[1:]
		if !u.visit(task{file: resolve(dir, names[0]), name: target}) {
			continue
		}
		for _, rule := range rules {
			if !slices.Contains(strings.Fields(rule[1]), target) {
				continue
			}
			prerequisites, firstCommand, _ := strings.Cut(shellComment.ReplaceAllString(rule[2], ""), ";")
			targets = append(targets, strings.Fields(prerequisites)...)
			for line := range strings.Lines(firstCommand + rule[3]) {
				u.followShell(dir, strings.TrimLeft(line, " \t@+-"))
			}
		}
	}
}

// readMakefile records a Makefile and those that it includes, and returns their text with plain variables expanded.
func (u *usage) readMakefile(dir, name string) string {
	var text string
	names := []string{name}
	for i := 0; i < len(names); i++ {
		file := resolve(dir, names[i])
		u.scripts[file] = true
		content := u.files.folder(parentDir(file)).read(path.Base(file))
		text += strings.ReplaceAll(content, "\\\n", " ")
		for _, included := range strings.Fields(strings.Join(captures(makeInclude, content), " ")) {
			if !slices.Contains(names, included) {
				names = append(names, included)
			}
		}
	}

	values := map[string]string{"MAKE": "make", "CURDIR": "."}
	expand := func(text string) string {
		return makeUse.ReplaceAllStringFunc(text, func(use string) string { return values[strings.Trim(use, "$(){}")] })
	}
	const maxValueSize = 1000 // variables that repeat each other grow without bound
	for _, assignment := range makeVariable.FindAllStringSubmatch(text, -1) {
		if value := expand(assignment[2]); len(value) <= maxValueSize {
			values[assignment[1]] = value
		}
	}
	return expand(text)
}
