package agents

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/secrets"
)

// variableReference captures the name in $NAME, or the name and the default in ${NAME} and ${NAME:-default}.
var variableReference = lazyregexp.New(`\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})`)

// AddNeedsTo adds to a profile the variables and the folders that the named servers need.
func (s UserServers) AddNeedsTo(profile *Profile, env Env) {
	for _, server := range s.named {
		text := string(contracts.JSON(server.definition))
		profile.addSecrets(server.variables...)
		for _, match := range variableReference.FindAllStringSubmatch(text, -1) {
			profile.addSecrets(match[1] + match[2])
		}
		// This is the usual bridge to a remote server, and it keeps the login to that server.
		if strings.Contains(text, "mcp-remote") {
			loginDir := cmp.Or(env["MCP_REMOTE_CONFIG_DIR"], filepath.Join(env["HOME"], ".mcp-auth"))
			profile.StatePaths = append(profile.StatePaths, loginDir+"/")
		}
	}
}

// Secrets returns what to mask of the named servers' definitions, once their variables are filled in from env.
func (s UserServers) Secrets(env Env) []string {
	var values []string
	for _, server := range s.named {
		values = append(values, secretsInSetting("", server.definition, env)...)
	}
	return values
}

// secretsInSetting judges each value by its own key alone. Otherwise everything under `headers` would look secret.
func secretsInSetting(key string, value any, env Env) []string {
	var values []string
	switch value := value.(type) {
	case jsonObject:
		for name, field := range value {
			values = append(values, secretsInSetting(name, field, env)...)
		}
	case []any: // arguments, of which one may say that the next is a key
		commandLine := fmt.Sprintln(value...)
		values = secrets.InVariable("", expandReferences(commandLine, env))
	case string:
		values = secrets.InVariable(key, expandReferences(value, env))
	}
	return values
}

// expandReferences leaves a reference to an unset variable as it is, since it may be part of a password.
func expandReferences(text string, env Env) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		match := variableReference.FindStringSubmatch(reference)
		return cmp.Or(env[match[1]+match[2]], match[3], reference)
	})
}
