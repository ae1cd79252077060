package agents

import (
	"os"
	"path/filepath"
	"strings"

	"convene/contracts/lazyregexp"
)

// geminiAssignment captures a variable's name, and then its value: double-quoted, single-quoted or bare.
var geminiAssignment = lazyregexp.New(
	`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)

// readGeminiDotEnv returns the variables of a .env file. A missing file has none.
func readGeminiDotEnv(path string) Env {
	content, _ := os.ReadFile(path)
	env := Env{}
	for _, match := range geminiAssignment.FindAllStringSubmatch(string(content), -1) {
		env[match[1]] = match[2] + match[3] + strings.TrimSpace(match[4])
	}
	return env
}

// readGeminiUserEnv returns the variables of the .env file in which a user may keep a key: ~/.gemini/.env,
// or else ~/.env. Other programs use the latter too, so only Gemini's variables are taken from it.
func readGeminiUserEnv(env Env) Env {
	userDir := geminiUserDir(env)
	if variables := readGeminiDotEnv(filepath.Join(userDir, ".env")); len(variables) > 0 {
		return variables
	}
	variables := Env{}
	for name, value := range readGeminiDotEnv(filepath.Join(userDir, "..", ".env")) {
		if strings.HasPrefix(name, "GEMINI_") || strings.HasPrefix(name, "GOOGLE_") {
			variables[name] = value
		}
	}
	return variables
}

// blankGeminiProjectEnv returns an empty value for each variable in a .gemini/.env file, from r.Dir up to r.Root.
func blankGeminiProjectEnv(r Request) Env {
	env := Env{}
	for dir := r.Dir; len(dir) >= len(r.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for name := range readGeminiDotEnv(filepath.Join(dir, ".gemini", ".env")) {
			env[name] = ""
		}
	}
	return env
}
