package config

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"convene/contracts/lazyregexp"
)

var (
	dollarSyntax = lazyregexp.New(`^\$? ?(\d{1,9}(?:\.\d*)?|\.\d+)$`)
	tokenSyntax  = lazyregexp.New(`^(\d[\d_]{0,18}(?:\.\d{1,9})?) ?([kKmM]?)$`)

	dollarSchema   = ofType("number", "string").with("minimum", 0).with("pattern", dollarSyntax.String())
	tokenSchema    = ofType("integer", "string").with("minimum", 0).with("pattern", tokenSyntax.String())
	durationSchema = ofType("string").with("pattern", `^([\d.]+ ?([hHmMsS]|ms) ?)+$`)
)

var (
	dollars        = scalar(dollarSchema, "an amount such as 5.50", parseDollars)
	budget         = scalar(dollarSchema.with("exclusiveMinimum", 0), "an amount such as 5.50", ParseBudget)
	duration       = scalar(durationSchema, "a duration such as 30m", ParseDuration)
	durationOrZero = scalar(anyOf(durationSchema, schema{"const": 0}), "a duration such as 30m", parseDurationOrZero)
	tokenCount     = scalar(tokenSchema, "a number such as 200k", parseTokens)
	agentWeight    = scalar(ofType("number").with("minimum", 0), "a number", parseWeight)
)

// integer returns the type of a whole number from minimum to maximum.
func integer(minimum, maximum int) valueType[int] {
	expected := fmt.Sprintf("a whole number from %d to %d", minimum, maximum)
	inRange := ofType("integer", "string").
		with("pattern", `^\d[\d_]*$`).
		with("minimum", minimum).
		with("maximum", maximum)
	return scalar(inRange, expected, func(s string) (int, error) {
		n, err := strconv.Atoi(strings.ReplaceAll(s, "_", ""))
		if err != nil || n < minimum || n > maximum {
			return 0, fmt.Errorf("expected %s, and found %s", expected, quote(s))
		}
		return n, nil
	})
}

// ParseBudget reads an amount of US dollars above zero, such as 5.50 or $5.
func ParseBudget(s string) (float64, error) {
	amount, err := parseDollars(s)
	if err != nil {
		return 0, err
	}
	if amount == 0 {
		return 0, fmt.Errorf("a budget of %s allows no call; give an amount above 0", quote(s))
	}
	return amount, nil
}

func parseDollars(s string) (float64, error) {
	if match := dollarSyntax.FindStringSubmatch(strings.TrimSpace(s)); match != nil {
		return strconv.ParseFloat(match[1], 64)
	}
	if strings.Contains(s, ",") {
		return 0, fmt.Errorf("the comma in %s could mean cents or thousands; write an amount as 5.50 or 5500", quote(s))
	}
	return 0, fmt.Errorf("%s is not an amount of US dollars, such as 5 or 5.50", quote(s))
}

// ParseDuration reads a length of time above zero, such as 90s or 1h30m.
func ParseDuration(s string) (time.Duration, error) {
	d, err := parseDurationOrZero(s)
	if err != nil {
		return 0, err
	}
	if d == 0 {
		return 0, fmt.Errorf("%s allows no time at all; give a duration above 0, such as 30m", quote(s))
	}
	return d, nil
}

func parseDurationOrZero(s string) (time.Duration, error) {
	compact := strings.ToLower(strings.ReplaceAll(s, " ", ""))
	if d, err := time.ParseDuration(compact); err == nil && d >= 0 {
		return d, nil
	}
	if n, err := strconv.ParseUint(compact, 10, 16); err == nil {
		return 0, fmt.Errorf("%[1]d needs a unit; write %[1]ds for seconds, %[1]dm for minutes or %[1]dh for hours", n)
	}
	return 0, fmt.Errorf("%s is not a duration, such as 90s, 30m or 1h30m", quote(s))
}

var suffixExponents = map[string]string{"k": "e3", "m": "e6"}

func parseTokens(s string) (int64, error) {
	invalid := fmt.Errorf("%s is not a number of tokens, such as 50000, 200k or 2M", quote(s))
	match := tokenSyntax.FindStringSubmatch(s)
	if match == nil {
		return 0, invalid
	}
	digits := strings.ReplaceAll(match[1], "_", "")
	exponent := suffixExponents[strings.ToLower(match[2])]
	// A fraction is exact. In floating point, 1.1M is not a whole number.
	n, ok := new(big.Rat).SetString(digits + exponent)
	if !ok || !n.IsInt() || !n.Num().IsInt64() {
		return 0, invalid
	}
	return n.Num().Int64(), nil
}

func parseWeight(s string) (float64, error) {
	const maxWeight = 1e9
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	inRange := n >= 0 && n <= maxWeight // false for NaN
	if err != nil || !inRange {
		return 0, fmt.Errorf("%s is not a weight; write a number from 0 up, such as 2 or 0.5", quote(s))
	}
	return n, nil
}
