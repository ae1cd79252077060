package detect

import (
	"path"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// Splice returns restFrom, a version of a Mixed file, with the tests and tool settings of testsFrom, another version.
// Either is "" if the file does not exist. If those parts do not differ, it returns restFrom as it is.
func (c *Classifier) Splice(file, testsFrom, restFrom string) string {
	switch name := path.Base(file); {
	case testsFrom == restFrom:
		return restFrom
	case name == "package.json":
		return c.splicePackageJSON(file, testsFrom, restFrom)
	case name == "pom.xml":
		return splicePOM(testsFrom, restFrom)
	case name == "Cargo.toml":
		return spliceSections(testsFrom, restFrom, cargoTestSection.MatchString)
	case path.Ext(name) == ".rs":
		return spliceRust(testsFrom, restFrom)
	case slices.Contains(mixedManifests, name):
		return spliceSections(testsFrom, restFrom, func(section string) bool { return c.isToolSection(file, section) })
	}
	return restFrom
}

// installers may run a check, but their sections of a manifest are about dependencies.
var installers = append([]string{"uv", "poetry", "pdm", "hatch"}, nodeManagerNames...)

func (c *Classifier) configures(tool, file string) bool {
	return c.runs(tool, file) && !slices.Contains(installers, tool)
}

var (
	sectionHeader    = lazyregexp.New(`^\s*\[\[?\s*([a-zA-Z][^\[\]=]*?)\s*]]?\s*([#;].*)?\s*$`)
	toolSection      = lazyregexp.New(`^(?:tool[.:])?["']?(\w+)`)
	cargoTestSection = lazyregexp.New(`^(test|profile\.test|(workspace\.)?lints)(\.|$)`)
)

func (c *Classifier) isToolSection(file, section string) bool {
	if section == "tool" {
		return true // its dotted keys can configure any tool
	}
	if path.Base(file) == pyprojectFile && !strings.HasPrefix(section, "tool.") {
		return false
	}
	return c.configures(captures(toolSection, section)[0], file)
}

// spliceSections splices TOML or INI. It edits the text, so that one function serves both and the layout is kept.
func spliceSections(testsFrom, restFrom string, isSettings func(section string) bool) string {
	wanted, _ := splitSections(testsFrom, isSettings)
	present, rest := splitSections(restFrom, isSettings)
	if slices.Equal(significantLines(wanted), significantLines(present)) {
		return restFrom
	}
	if rest != "" && !strings.HasSuffix(rest, "\n") {
		rest += "\n"
	}
	return rest + wanted
}

func splitSections(text string, isSettings func(section string) bool) (settings, rest string) {
	var settingsText, restText strings.Builder
	current := &restText
	for line := range strings.Lines(text) {
		if header := sectionHeader.FindStringSubmatch(line); header != nil {
			current = &restText
			if isSettings(header[1]) {
				current = &settingsText
			}
		}
		current.WriteString(line)
	}
	return settingsText.String(), restText.String()
}

// significantLines returns the lines that are neither blank nor comments, trimmed.
func significantLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	pomPlugin    = lazyregexp.New(`(?s)\s*<plugin>.*?</plugin>`)
	skipProperty = lazyregexp.New(`\s*<(skipTests|maven\.test\.(skip|failure\.ignore))>[^<]*</[\w.]+>`)
)

const surefire = "<artifactId>maven-surefire-plugin<"

// splicePOM splices Surefire's plugin elements, in order, and drops new properties that skip tests.
func splicePOM(testsFrom, restFrom string) string {
	wanted := slices.DeleteFunc(pomPlugin.FindAllString(testsFrom, -1), func(plugin string) bool {
		return !strings.Contains(plugin, surefire)
	})
	spliced := pomPlugin.ReplaceAllStringFunc(restFrom, func(plugin string) string {
		if !strings.Contains(plugin, surefire) {
			return plugin
		}
		if len(wanted) == 0 {
			return ""
		}
		replacement := wanted[0]
		wanted = wanted[1:]
		if slices.Equal(strings.Fields(replacement), strings.Fields(plugin)) {
			return plugin
		}
		return replacement
	})
	spliced = strings.Replace(spliced, "<plugins>", "<plugins>"+strings.Join(wanted, ""), 1)
	return skipProperty.ReplaceAllStringFunc(spliced, func(property string) string {
		if strings.Contains(testsFrom, strings.TrimSpace(property)) {
			return property
		}
		return ""
	})
}
