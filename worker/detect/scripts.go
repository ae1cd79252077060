package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// usage is what some commands run, themselves or through package.json, Makefiles and shell scripts.
// It is read from their text, so it misses what they work out as they run.
type usage struct {
	files Files
	// tools holds the folders that each program runs in, and the arguments that it gets there.
	tools map[string]map[string][]string
	// scripts are the files that are run, and configs are those that a flag names as settings.
	scripts, configs map[string]bool
	tasks            map[task]bool
}

// task is a script of package.json, or a target of a Makefile. The name of a whole file's is "".
type task struct{ file, name string }

func follow(files Files, commands ...contracts.Command) *usage {
	u := &usage{
		files:   files,
		tools:   map[string]map[string][]string{},
		scripts: map[string]bool{},
		configs: map[string]bool{},
		tasks:   map[task]bool{},
	}
	for _, command := range commands {
		u.followShell(command.Dir, command.Line)
	}
	return u
}

// Scripts lists the files that the commands run, themselves or through other scripts.
func Scripts(files Files, commands []contracts.Command) []string {
	return slices.Sorted(maps.Keys(follow(files, commands...).scripts))
}

// visit records a task, and reports whether it is new.
func (u *usage) visit(t task) bool {
	isNew := !u.tasks[t]
	u.tasks[t] = true
	return isNew
}

// runsAllOf reports whether u includes the tasks of inner or, if inner has none, its very commands.
func (u *usage) runsAllOf(inner *usage) bool {
	for t := range inner.tasks {
		if !u.tasks[t] {
			return false
		}
	}
	if len(inner.tasks) > 0 {
		return true
	}
	for tool, dirs := range inner.tools {
		for dir, args := range dirs {
			outerArgs, runs := u.tools[tool][dir]
			if !runs || !slices.Equal(operands(args), operands(outerArgs)) {
				return false
			}
		}
	}
	return true
}

const commandEnds = "\n;&|()`"

var (
	shellComment = lazyregexp.New(`(?m)(^|\s)#.*`)
	// shellToken matches a word, with its quoted parts, or a character that ends a command.
	shellToken = lazyregexp.New(`(?:"[^"]*"|'[^']*'|[^\s"'` + commandEnds + `])+|[` + commandEnds + `]`)
	// scriptDirPrefix matches the usual ways for a shell script to name its own folder.
	scriptDirPrefix = lazyregexp.New(`\$\(dirname "?\$\{?(0|BASH_SOURCE(\[0])?)}?"?\)`)
	unquote         = strings.NewReplacer(`"`, "", `'`, "")

	// commandPrefix matches a word that may come before a command's program.
	commandPrefix = lazyregexp.New(`^(\w+=.*|-.*|\d+[smh]?|[!{]|if|then|elif|else|do|while|until|exec|env|time)$`)
	// wrapper matches the start of a command whose further words are another command.
	wrapper = lazyregexp.New(`^(npx|bunx|uvx|cross-env|dotenv|nyc|c8|timeout|xargs|xvfb-run|` +
		`(uv|poetry|pipenv|pdm|hatch|coverage) run|(bundle|npm|pnpm|yarn) (exec|dlx)|go tool) `)
	interpreter = lazyregexp.New(`^((ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|bats|tsx|ts-node|source|\.)$`)
	shellScript = lazyregexp.New(`^#!.*sh\b`)
	configFlag  = lazyregexp.New(
		`(?:^| )(?:-c|--(?:config|config-file|rcfile|project|require|import|setup[\w-]*|ignore-path))[ =](\S+)`)
	// taskFileKey matches what comes before a command in the file of a task runner.
	taskFileKey = lazyregexp.New(`(?m)^[ \t]*(commands\w* *=|(- )?(cmd|entry|id):|- |@)`)
)

var (
	// utilities have no settings in a project, though a file may be named as if they had.
	utilities = strings.Fields("test [ echo printf grep wc cat cp rm mkdir diff cmp git set type")
	// taskFiles are where a task runner finds its commands.
	taskFiles = map[string][]string{
		"tox":        {"tox.ini"},
		"just":       {"[jJ]ustfile", ".justfile"},
		"task":       {"[tT]askfile.y*ml"},
		"pre-commit": {".pre-commit-config.yaml"},
	}
)

// followShell follows the commands of a shell script that starts in dir.
func (u *usage) followShell(dir, text string) {
	text = strings.ReplaceAll(shellComment.ReplaceAllString(text, ""), "\\\n", " ")
	var words, outerDirs []string
	for _, token := range shellToken.FindAllString(text+"\n", -1) {
		if !strings.Contains(commandEnds, token) {
			words = append(words, unquote.Replace(token))
			continue
		}
		dir = u.followCommand(dir, words)
		words = nil
		if token == "(" {
			outerDirs = append(outerDirs, dir)
		} else if token == ")" && len(outerDirs) > 0 {
			dir = outerDirs[len(outerDirs)-1]
			outerDirs = outerDirs[:len(outerDirs)-1]
		}
	}
}

// followCommand follows one command, and returns the folder that the next one runs in.
func (u *usage) followCommand(dir string, words []string) string {
	for len(words) > 0 && commandPrefix.MatchString(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 || slices.Contains(utilities, words[0]) {
		return dir
	}
	args := words[1:]
	if words[0] == "cd" {
		if len(args) == 0 || strings.Contains(args[0], "$") {
			return dir
		}
		return resolve(dir, args[0])
	}
	tool, _, _ := strings.Cut(path.Base(words[0]), "@")
	u.addTool(dir, tool, args)
	if strings.Contains(words[0], "/") {
		u.followFile(dir, words[0], false)
	}
	u.followArguments(dir, tool, args)
	return dir
}

func (u *usage) addTool(dir, tool string, args []string) {
	if u.tools[tool] == nil {
		u.tools[tool] = map[string][]string{}
	}
	u.tools[tool][dir] = append(u.tools[tool][dir], args...)
	if tool == "prettier" {
		_, args = cutFlag(args, "-c") // there it means --check
	}
	for _, file := range captures(configFlag, strings.Join(args, " ")) {
		u.configs[resolve(dir, file)] = true
	}
}

// followArguments follows what a program runs in turn.
func (u *usage) followArguments(dir, tool string, args []string) {
	line := tool + " " + strings.Join(args, " ")
	switch {
	case wrapper.MatchString(line):
		u.followCommand(dir, args[strings.Count(wrapper.FindString(line), " ")-1:])
	case interpreter.MatchString(tool):
		u.followInterpreter(dir, tool, args)
	case strings.HasPrefix(line, "go run "), strings.HasPrefix(line, "deno run "):
		u.followCommand(dir, args[1:])
		u.followInterpreter(dir, tool, args[1:])
	case tool == "cargo" && len(args) > 0:
		u.addTool(dir, "cargo-"+args[0], nil)
	case tool == "make" || tool == "gmake":
		u.followMake(dir, args)
	case taskFiles[tool] != nil && u.visit(task{file: dir, name: tool}):
		u.followShell(dir, taskFileKey.ReplaceAllString(u.files.folder(dir).read(taskFiles[tool]...), ""))
	default:
		u.followNode(dir, tool, args)
	}
}

func (u *usage) followInterpreter(dir, tool string, args []string) {
	isShell := strings.HasSuffix(tool, "sh") || tool == "source" || tool == "."
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-m":
			u.followCommand(dir, args[i+1:])
			return
		case arg == "--test":
			return // the files that follow are tests
		case arg == "--check", arg == "-n" && isShell:
			return // the files that follow are only parsed
		case arg == "-c" && isShell:
			u.followShell(dir, strings.Join(args[i+1:], " "))
			return
		case slices.Contains([]string{"-r", "--require", "--import", "--loader", "-o"}, arg):
			i++ // the flag's value is not the script
		case !strings.HasPrefix(arg, "-"):
			u.followFile(dir, arg, isShell)
			return
		}
	}
}

// followFile records a file that is run and, if it is a shell script, follows its commands.
func (u *usage) followFile(dir, name string, isShell bool) {
	file := resolve(dir, name)
	if path.IsAbs(name) || u.scripts[file] {
		return
	}
	if strings.ContainsAny(name, "$*?[\\ ") {
		return
	}
	u.scripts[file] = true
	if base := path.Base(file); base == "mvnw" || base == "gradlew" {
		return // these only fetch and start their tool
	}
	text := u.files.folder(parentDir(file)).read(path.Base(file))
	if isShell || path.Ext(file) == ".sh" || shellScript.MatchString(text) {
		u.followShell(dir, scriptDirPrefix.ReplaceAllLiteralString(text, "./"+path.Dir(name)))
	}
}

// operands returns the arguments that are neither flags nor assignments.
func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return strings.HasPrefix(arg, "-") || strings.Contains(arg, "=")
	})
}

// cutFlag returns the values of a flag that has any of these names, and the other arguments.
func cutFlag(args []string, names ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(names, name):
			rest = append(rest, args[i])
		case hasValue:
			values = append(values, value)
		case i+1 < len(args):
			i++
			values = append(values, args[i])
		}
	}
	return values, rest
}

// captures returns the first group of each match.
func captures(pattern *lazyregexp.Regexp, text string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}
