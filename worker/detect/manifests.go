package detect

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"convene/contracts"
)

// manifests are the files on which set-up depends.
var manifests = []string{
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc",
	"pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", ".yarnrc.yml", "bun.lock", "bun.lockb",
	"patches/*.patch", "*.prisma", // these decide what is in node_modules too
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*.txt",
	"uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock", ".python-version",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock", "mix.exs", "mix.lock",
	"pom.xml", "build.gradle", "build.gradle.kts",
}

// installerSettings decide what is installed too, but list no dependencies.
var installerSettings = []string{".yarnrc", ".yarn/plugins/**", ".pnpmfile.*", "bunfig.toml"}

// IsManifest reports whether set-up depends on a file.
func IsManifest(file string) bool {
	name := path.Base(file)
	nameWithFolder := path.Base(path.Dir(file)) + "/" + name
	return contracts.MatchesName(manifests, name) || contracts.MatchesName(manifests, nameWithFolder)
}

// SetupInputs returns the names of the files, in any folder, after a change to which set-up must run again.
func SetupInputs(scripts []string) []string {
	names := slices.Concat(manifests, installerSettings)
	for _, script := range scripts {
		names = append(names, path.Base(script))
	}
	return names
}

// SetupKey returns a hash that changes with the commands, and with the versions of their inputs.
func SetupKey(commands []contracts.Command, versions string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, commands, versions, string(venvScript))))
}
