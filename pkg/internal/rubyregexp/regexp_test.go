package rubyregexp_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/rubyregexp"
)

// search is a pattern, a text in which Ruby finds it and one in which it does not.
type search [3]string

func searches(t testing.TB) []search {
	t.Helper()
	data, err := os.ReadFile("testdata/searches.json")
	require.NoError(t, err)
	var all []search
	require.NoError(t, json.Unmarshal(data, &all))
	return all
}

func TestSearches(t *testing.T) {
	portables := 0
	for _, s := range searches(t) {
		r, err := rubyregexp.Compile(s[0], time.Minute)
		require.NoError(t, err, s[0])
		pattern, portable := r.Portable()
		for i, text := range s[1:] {
			found, err := r.Match(text)
			require.NoError(t, err)
			assert.Equal(t, i == 0, found, "%s in %q", s[0], text)
			if portable && !strings.Contains(text, "\n") {
				assert.Equal(t, i == 0, regexp.MustCompile(pattern).MatchString(text), "%s in %q", pattern, text)
				portables++
			}
		}
	}
	assert.Greater(t, portables, 10)
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{"(", ")", "[a", "[z-a]", "*a", `a\`, "(?z)", `\k<absent>`, `\xg`, strings.Repeat("(", 1000), strings.Repeat("a", 1<<17)} {
		_, err := rubyregexp.Compile(pattern, time.Minute)
		require.Error(t, err, pattern)
		require.NotErrorIs(t, err, errors.ErrUnsupported, pattern)
	}
	for _, pattern := range []string{`(?<a>x\g<a>?)`, "(?~a)", `\p{Emoji}`, `\X`, "(?u)a"} {
		_, err := rubyregexp.Compile(pattern, time.Minute)
		require.ErrorIs(t, err, errors.ErrUnsupported, pattern)
	}
}

func TestEndlessSearchStopsWithoutQuotingTheText(t *testing.T) {
	r, err := rubyregexp.Compile(`\A(x|xx)+\z`, time.Millisecond)
	require.NoError(t, err)
	_, err = r.Match(strings.Repeat("x", 200) + "!")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "xx")
}

func FuzzCompile(f *testing.F) {
	for _, s := range searches(f) {
		f.Add(s[0], s[1])
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if r, err := rubyregexp.Compile(pattern, 100*time.Millisecond); err == nil {
			require.Equal(t, pattern, r.String())
			found, err := r.Match(text)
			require.False(t, found && err != nil)
			r.Portable()
		}
	})
}
