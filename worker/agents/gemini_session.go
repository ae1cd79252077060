package agents

import (
	"path/filepath"
	"strings"
	"time"

	"convene/contracts"
)

// geminiSession reads a session's file, since the events hold no thoughts, and tokens only at the end.
type geminiSession struct {
	transcript
	seen     map[string]bool // a reply is written again whenever it grows
	replies  int             // in this launch
	patience time.Duration   // what is left of it
}

type geminiReply struct {
	ID       string
	Thoughts []struct{ Subject, Description string }
	Tokens   *struct{ Input, Total int64 }
}

func openGeminiSession(r Request) geminiSession {
	s := geminiSession{transcript: transcript{dir: filepath.Join(geminiDir(r.Env), "tmp")}, seen: map[string]bool{}, patience: 5 * time.Second}
	s.news(r.Conversation.ID) // of earlier launches
	return s
}

func (s *geminiSession) news(id string) (replies []geminiReply) {
	const short = 8 // so much of the id is in the file's name
	if len(id) < short {
		return nil
	}
	s.read("*/chats/session-*-"+id[:short]+".jsonl", func(line []byte) {
		if reply, _ := decode[geminiReply](line); reply.Tokens != nil && !s.seen[reply.ID] {
			s.seen[reply.ID], replies = true, append(replies, reply)
		}
	})
	return replies
}

// tell passes on the thoughts and tokens of new replies.
func (s *geminiSession) tell(turn *Turn) {
	for _, reply := range s.news(turn.Conversation) {
		for _, thought := range reply.Thoughts {
			turn.tell(contracts.Thought, strings.TrimSpace(thought.Subject+"\n"+thought.Description))
		}
		turn.Usage = turn.Usage.Plus(contracts.Usage{InputTokens: reply.Tokens.Input, OutputTokens: reply.Tokens.Total - reply.Tokens.Input})
		s.replies++
	}
}

// await lets thoughts be told before the call that they led to: a reply is recorded a moment after its calls are printed.
func (s *geminiSession) await(turn *Turn, replies int) {
	const pause = 10 * time.Millisecond
	for s.tell(turn); s.path != "" && s.replies < replies && s.patience > 0; s.tell(turn) {
		time.Sleep(pause)
		s.patience -= pause
	}
}
