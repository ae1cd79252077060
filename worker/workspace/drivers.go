package workspace

import (
	"os"
	"path/filepath"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// A driver is a command that the user's git runs on files: a filter, a merge driver or a textconv. Many keep keys,
// scripts or settings in the user's .git, which neither the store nor an agent's repository has. So each is made
// to run against the user's repository, whichever git starts it.

// lfsFilter is the exception. It finds the user's files through lfs.storage or alternates,
// and against the user's repository it would download others.
const lfsFilter = "lfs"

// portableSettings returns the user's settings that match the patterns, with drivers that work in any repository.
func (u userRepo) portableSettings(patterns ...string) settings {
	portable := u.settings.matching(patterns...)
	for key, value := range portable {
		portable[key] = u.portableValue(key, value)
	}
	return portable
}

func (u userRepo) portableValue(key, value string) string {
	section, driver, name := splitKey(key)
	if section == "filter" && driver == lfsFilter {
		// With --skip, LFS would check out a pointer even for a file that it has.
		return strings.Replace(value, " --skip", "", 1)
	}
	if value == "" {
		return ""
	}
	// In some commands git expands placeholders, such as %f.
	quoteForExpansion := func(text string) string { return strings.ReplaceAll(textutil.ShellQuote(text), "%", "%%") }
	switch name {
	case "smudge":
		return u.runInCheckout(value, quoteForExpansion)
	case "clean":
		if strings.Contains(value, "%f") { // it may open the file, which must not be the user's
			return u.runInPlace(value, quoteForExpansion)
		}
		return u.runInCheckout(value, quoteForExpansion)
	case "driver":
		return u.runInPlace(value, quoteForExpansion)
	case "process", "textconv":
		return u.runInPlace(value, textutil.ShellQuote)
	}
	return value
}

// runInCheckout returns a script that runs command in the user's checkout, just as the user's git does.
func (u userRepo) runInCheckout(command string, quote func(string) string) string {
	enter := "cd " + quote(u.root) + ` || exit; export GIT_WORK_TREE="$PWD"; unset GIT_INDEX_FILE; `
	return u.useRepository(quote) + enter + command
}

var (
	pathInGitDir    = lazyregexp.New(`(^|[\s"=:<])(?:\./)?\.git/`)
	relativeProgram = lazyregexp.New(`^[\w.-]+/[\w./-]+`)
)

// runInPlace returns a script for a command that needs the files of the folder in which git starts it.
// Its program, and the paths under .git that it names, are still the user's.
func (u userRepo) runInPlace(command string, quote func(string) string) string {
	if program := relativeProgram.FindString(command); program != "" && exists(filepath.Join(u.root, program)) {
		command = quote(u.root) + "/" + command
	}
	command = pathInGitDir.ReplaceAllString(command, `${1}"$$GIT_DIR"/`)
	return u.useRepository(quote) + `export GIT_WORK_TREE="$PWD"; ` + command
}

// useRepository returns shell commands after which git uses the user's repository and settings.
func (u userRepo) useRepository(quote func(string) string) string {
	script := "export GIT_DIR=" + quote(u.gitDir) + "; unset GIT_OBJECT_DIRECTORY; "
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"} {
		if value, isSet := os.LookupEnv(name); isSet {
			script += "export " + name + "=" + quote(value) + "; "
		} else {
			script += "unset " + name + "; "
		}
	}
	return script
}

// concealingFilters lists the filters that may encrypt: those that store a file in another form, and turn it back.
func (u userRepo) concealingFilters() []string {
	var filters []string
	for key, command := range u.settings.matching("filter.*.smudge", "filter.*.process") {
		_, filter, _ := splitKey(key)
		stores := u.settings["filter."+filter+".clean"] != "" || u.settings["filter."+filter+".process"] != ""
		restores := command != "" && command != "cat"
		if stores && restores && filter != lfsFilter {
			filters = append(filters, filter)
		}
	}
	return filters
}
