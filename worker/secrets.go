package worker

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"convene/contracts"
	"convene/worker/agents"
)

// Secrets lists the values that look secret, wherever an agent or a check could meet them.
func (s Setup) Secrets() []string {
	environments := []agents.Env{agents.Environ()}
	for _, agent := range s.Agents {
		environments = append(environments, agent.Env, agents.ProfileOf(agent).Settings)
	}
	values := s.copiedSecrets()
	for _, env := range environments {
		for name, value := range env {
			values = append(values, contracts.SecretsIn(name, value)...)
		}
	}
	return values
}

// setting matches name=value in the files that people copy: .env, YAML, JSON, TOML and INI.
var setting = regexp.MustCompile(`(?m)([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s#][^\n]*?)[ \t\r]*(?:[ \t]#.*)?$)`)

// copiedSecrets lists the secret-looking values in the small files of workspace.copy.
func (s Setup) copiedSecrets() (values []string) {
	for _, path := range s.Copies {
		_ = fs.WalkDir(os.DirFS(s.Repo.Root), path, func(file string, _ fs.DirEntry, _ error) error {
			file = filepath.Join(s.Repo.Root, file)
			if filepath.Base(file) == "node_modules" {
				return fs.SkipDir
			}
			if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
				return nil
			}
			content, _ := os.ReadFile(file)                                      // the copy will say what is wrong
			values = append(values, contracts.SecretsIn("", string(content))...) // a private key
			for _, match := range setting.FindAllStringSubmatch(string(content), -1) {
				values = append(values, contracts.SecretsIn(match[1], match[2]+match[3]+match[4])...)
			}
			return nil
		})
	}
	return values
}
