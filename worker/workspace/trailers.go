package workspace

import (
	"slices"
	"strings"
)

// SignOff returns message with the user's Signed-off-by line, unless it has that already.
func (r *Repo) SignOff(message string) (string, error) {
	return r.withTrailers(message, []string{r.signOffTrailer()})
}

func (r *Repo) signOffTrailer() string { return "Signed-off-by: " + r.identities().committer }

func (r *Repo) withTrailers(message string, trailers []string) (string, error) {
	args := []string{"interpret-trailers", "--no-divider", "--if-exists=addIfDifferent"}
	for _, trailer := range trailers {
		args = append(args, "--trailer="+trailer)
	}
	return r.store.runWithInput(message+"\n", args...)
}

func countItems(trailers []string) int {
	count := 0
	for _, trailer := range trailers {
		if itemTrailer.MatchString(trailer) {
			count++
		}
	}
	return count
}

// withOneChangeID keeps only the first Change-Id, since Gerrit refuses a commit that has several.
func withOneChangeID(trailers []string) []string {
	seen := false
	return slices.DeleteFunc(trailers, func(trailer string) bool {
		isChangeID := strings.HasPrefix(trailer, "Change-Id:")
		isFurther := isChangeID && seen
		seen = seen || isChangeID
		return isFurther
	})
}
