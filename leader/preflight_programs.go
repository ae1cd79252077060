package leader

import (
	"fmt"
	"os/exec"
	"strings"

	"convene/contracts/lazyregexp"
)

// firstProgram matches the program that a command begins with, if that is a plain name or an absolute path.
var firstProgram = lazyregexp.New(`^\s*(?:\w+=[^\s'"$(]*\s+)*(/[\w./+-]+|[\w.+-]+)(?:\s|$)`)

// functionDefinition matches the start of a shell function, whose name is no program.
var functionDefinition = lazyregexp.New(`^\s*(function\s|\w+\s*\(\s*\))`)

// preambleLine matches a line that neither needs a program nor provides one: a blank, a comment, a plain set or cd.
var preambleLine = lazyregexp.New(`^\s*(#.*|(set|cd)\s[\w\s./+-]*)?$`)

// requirePrograms returns an error if a shell script certainly needs a program that is missing.
// where tells the user where to give another command.
func requirePrograms(script, where string) error {
	line := firstCommandLine(script)
	if functionDefinition.MatchString(line) {
		return nil
	}
	commands := []string{line}
	if isPlainAndList(line) {
		commands = strings.Split(line, "&&")
	}
	for _, command := range commands {
		match := firstProgram.FindStringSubmatch(command)
		if match == nil || strings.Contains(match[0], "PATH=") {
			continue
		}
		if program := match[1]; !shellCanRun(program) {
			return fmt.Errorf("`%s` needs %s, which is not installed: install it, or give another command %s",
				line, program, where)
		}
	}
	return nil
}

// firstCommandLine returns the first line of a script that may need a program. Nothing is certain of the lines after
// it: it may build their programs, or open a condition or a here-document.
func firstCommandLine(script string) string {
	for line := range strings.SplitSeq(script, "\n") {
		if !preambleLine.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// isPlainAndList reports whether a line can be split at && into commands that all see the same PATH.
func isPlainAndList(line string) bool {
	hasOtherSyntax := strings.ContainsAny(line, "'\"|(;#")
	mayChangePath := strings.Contains(line, "PATH") || strings.Contains(line, ". ") // ". FILE" sources a script
	return !hasOtherSyntax && !mayChangePath
}

func shellCanRun(program string) bool {
	if _, err := exec.LookPath(program); err == nil {
		return true
	}
	// Only the shell knows its builtins and keywords.
	return exec.Command("/bin/sh", "-c", `command -v "$0"`, program).Run() == nil
}
