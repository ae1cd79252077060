package agents

import (
	"path/filepath"

	"convene/contracts"
)

var gemini = Driver{
	CLI:             "gemini",
	Program:         "gemini",
	Install:         "npm install -g @google/gemini-cli",
	Oldest:          "0.39.1", // for --skip-trust
	VersionLine:     bareVersionLine,
	Streams:         true,
	ProjectSettings: geminiProjectSettings,
	Layout:          geminiLayout,
	ConfigFiles:     geminiConfigFiles,
	userGuidance:    geminiUserGuidance,
	Profile:         geminiProfile,
	readServers:     readGeminiServers,
	Vet:             vetGemini,
	Prepare:         startGemini,
	Interactive:     interactiveGemini,
}

// geminiBriefCommand is a custom command that goes before every brief. In an ordinary prompt, Gemini CLI replaces
// each @word with any file whose name contains the word. The text of a custom command is passed on as typed.
const geminiBriefCommand = "brief-from-convene"

func startGemini(r Request, turn *Turn) (Invocation, error) {
	invocation, err := geminiInvocation(r)
	if err != nil {
		return Invocation{}, err
	}
	parser := newGeminiParser(r, turn)
	invocation.Args = append([]string{"--output-format=stream-json"}, invocation.Args...)
	invocation.MaxLine = maxEventSize
	invocation.Parser = parser
	invocation.ParseStderr = parser.parseStderr
	invocation.BriefPrefix = "/" + geminiBriefCommand + "\n"
	invocation.IgnoredStderr = []string{"YOLO mode is enabled.", "Loaded cached credentials.", "[STARTUP] "}
	return invocation, nil
}

func interactiveGemini(r Request, prompt string) (Invocation, error) {
	invocation, err := geminiInvocation(r)
	if r.Conversation.ID == "" {
		invocation.Args = appendOption(invocation.Args, "prompt-interactive", prompt)
	}
	return invocation, err
}

// geminiInvocation returns what is the same with a terminal and without.
func geminiInvocation(r Request) (Invocation, error) {
	home := r.Scratch + "-gemini" // not inside Scratch, where the model is shown every file
	if err := createGeminiHome(home, r); err != nil {
		return Invocation{}, err
	}

	// Every mode but yolo refuses much ordinary work, such as rm -f.
	mode := "yolo"
	if r.Access == contracts.Read {
		mode = "default"
	}
	// --skip-trust takes effect after the settings are read, so the project's own settings are left out.
	args := []string{"--skip-trust", "--approval-mode=" + mode}
	args = appendOption(args, "model", r.Agent.Model)
	args = appendOption(args, "resume", r.Conversation.ID)

	// Gemini CLI would load the project's .env, but it replaces no variable that is set, even to "".
	env := blankGeminiProjectEnv(r).With(readGeminiUserEnv(r.Env)).With(r.Env).With(Env{
		"GEMINI_CLI_HOME":                 home,
		"GEMINI_CLI_TRUST_WORKSPACE":      "",
		"GEMINI_CLI_TRUSTED_FOLDERS_PATH": "",
		"GEMINI_CLI_NO_RELAUNCH":          "true",  // a second process costs a second, and ignores signals
		"GEMINI_SANDBOX":                  "false", // a container would see neither this home nor the fence
	})
	settings := filepath.Join(home, ".gemini", "settings.json")
	return Invocation{Args: args, Env: env.With(r.serverEnv()), SecretFile: settings}, nil
}
