package secrets

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is the rule file of gitleaks, which knows the keys of some 200 services. Its own detector is not used,
// since that compiles every pattern at once and brings archive readers and a git client with it.
type ruleSet struct {
	Allowlist allowlist
	Rules     []rule
}

type rule struct {
	ID          string
	Keywords    []string // one of which a text must hold, in any case, to be worth a search
	Path, Regex pattern
	SecretGroup int
	Entropy     float64
	Allowlists  []allowlist
}

// allowlist describes the matches that are no secret.
type allowlist struct {
	Paths, Regexes []pattern
	RegexTarget    string // what Regexes apply to: the secret, unless this names the match
	Stopwords      []string
}

// pattern is a regular expression that is compiled when it is first used.
type pattern struct{ compiled func() *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) error {
	source := string(text)
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return nil
}

var loadRules = sync.OnceValue(func() ruleSet {
	var set ruleSet
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &set); err != nil {
		panic(err) // the file is part of the binary
	}
	// settingsIn does the work of the generic rule, which is slow, and misses any key that holds a short word.
	// IsSecretFile does that of the rules that go by a file's name alone.
	set.Rules = slices.DeleteFunc(set.Rules, func(r rule) bool {
		return r.ID == "generic-api-key" || r.Regex.compiled == nil
	})
	return set
})

// keysIn returns the keys of well-known services in text, which comes from file, or from a variable if that is "".
func keysIn(file, text string) []string {
	if !holdsToken(text) {
		return nil
	}
	var keys []string
	for word := range runsOf(text, isNameByte) {
		if hasKeyPrefix(word) && looksRandom(word) {
			keys = append(keys, word)
		}
	}
	set := loadRules()
	lower := strings.ToLower(text)
	for _, r := range set.Rules {
		if containsAny(lower, r.Keywords) {
			keys = append(keys, r.find(file, text, set.Allowlist)...)
		}
	}
	return keys
}

// keyPrefixes begin keys that come in more lengths than the rules know. Many model providers use sk-.
var keyPrefixes = []string{
	"sk-", "sk_live_", "rk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
	"xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "AKIA", "AIza", "npm_",
}

func hasKeyPrefix(word string) bool {
	const shortestKey = 12
	return slices.ContainsFunc(keyPrefixes, func(prefix string) bool {
		return len(word) >= len(prefix)+shortestKey && strings.HasPrefix(word, prefix)
	})
}

func beginsPrivateKey(text string) bool {
	return strings.HasPrefix(text, "-----BEGIN ") && strings.Contains(text, "PRIVATE KEY")
}

func (r rule) find(file, text string, global allowlist) []string {
	isForOtherFiles := r.Path.compiled != nil && !r.Path.compiled().MatchString(file)
	if isForOtherFiles || global.allowsFile(file) {
		return nil
	}
	var keys []string
	for _, match := range r.Regex.compiled().FindAllStringSubmatch(text, -1) {
		key := firstGroup(match)
		if r.SecretGroup > 0 {
			key = match[r.SecretGroup]
		}
		allows := func(list allowlist) bool { return list.allowsFile(file) || list.allows(match[0], key) }
		if entropy(key) > r.Entropy && !allows(global) && !slices.ContainsFunc(r.Allowlists, allows) {
			keys = append(keys, strings.Trim(key, `"'`))
		}
	}
	return keys
}

func (a allowlist) allowsFile(file string) bool { return file != "" && matchesAny(a.Paths, file) }

func (a allowlist) allows(match, key string) bool {
	target := key
	if a.RegexTarget != "" {
		target = match
	}
	return matchesAny(a.Regexes, target) || containsAny(strings.ToLower(key), a.Stopwords)
}

func matchesAny(patterns []pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.compiled().MatchString(text) })
}

// entropy returns Shannon's entropy of text, in bits for each byte.
func entropy(text string) float64 {
	counts := map[byte]float64{}
	for i := range len(text) {
		counts[text[i]]++
	}
	var bits float64
	for _, count := range counts {
		share := count / float64(len(text))
		bits -= share * math.Log2(share)
	}
	return bits
}
