// Package contracts holds the words that every other package shares: flows,
// calls, briefs, answers and the events of the journal.
package contracts
