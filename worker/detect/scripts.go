package detect

import (
	"path"
	"regexp"
	"strings"

	"convene/contracts"
)

// runsScript matches a script that a command runs, as opposed to a file that it only looks at.
var runsScript = regexp.MustCompile(`(?m)(?:^|[;&|("]\s*|^\t[@-]*)(?:\w+=\S*\s+)*(?:(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|bats|tsx|deno run|bun|go run|source|\.)\s+(?:-\S+\s+)*["']?([\w./-]+)|([\w.-]*/[\w./-]+))`)

var runsPackageScript = regexp.MustCompile(`\b(?:p?npm|yarn|bun)\s+(?:-\S+\s+)*(?:run\s+(?:-\S+\s+)*([\w:.-]+)|(test[\w:.-]*))`)

// Scripts lists the files that the commands run, themselves or through the Makefile or package.json.
func Scripts(files Files, commands []contracts.Command) (scripts []string) {
	for _, command := range commands {
		text := command.Line
		if strings.Contains(text, "make") {
			text += "\n" + makefile(folder{files, command.Dir})
		}
		for _, match := range runsPackageScript.FindAllStringSubmatch(text, -1) {
			text += "\n" + readPackage(files.read(path.Join(command.Dir, "package.json"))).Scripts[match[1]+match[2]]
		}
		for _, match := range runsScript.FindAllStringSubmatch(text, -1) {
			scripts = append(scripts, path.Join(command.Dir, match[1]+match[2]))
		}
	}
	return scripts
}
