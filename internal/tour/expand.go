package tour

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/resp"
)

var repetition = regexp.MustCompile(`(?s)^\{(\d{1,9})\*(.+)\}$`)

// expand yields the commands of a line. The word {3*ab} stands for ababab, and
// "FOR 1 3 command" for three commands, with $i replaced by 1, 2 and 3.
func expand(line string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		words, err := resp.Split([]byte(line))
		if err != nil {
			yield(nil, dispatch.Errorf("unbalanced quotes"))
			return
		}
		if len(words) == 0 || !strings.EqualFold(string(words[0]), "for") {
			yield(expandWords(words, "$i"))
			return
		}
		first, last, ok := rounds(words)
		if !ok {
			yield(nil, dispatch.Errorf("usage: FOR first last command, for 1 to %d rounds, as in FOR 1 10 SADD s m$i", maxRounds))
			return
		}
		for i := first; i <= last && yield(expandWords(words[3:], strconv.FormatInt(i, 10))); i++ {
		}
	}
}

func rounds(words [][]byte) (first, last int64, ok bool) {
	if len(words) < 4 {
		return 0, 0, false
	}
	first, firstErr := strconv.ParseInt(string(words[1]), 10, 32)
	last, lastErr := strconv.ParseInt(string(words[2]), 10, 32)
	return first, last, firstErr == nil && lastErr == nil && first <= last && last-first < maxRounds
}

func expandWords(words [][]byte, round string) ([]string, error) {
	if len(words) > maxWords {
		return nil, dispatch.Errorf("a command in the tour has at most %d words", maxWords)
	}
	args, room := make([]string, len(words)), maxCommandBytes
	for i, word := range words {
		text, times := strings.ReplaceAll(string(word), "$i", round), 1
		if m := repetition.FindStringSubmatch(text); m != nil {
			text = m[2]
			times, _ = strconv.Atoi(m[1]) // nine digits fit
		}
		if int64(times)*int64(len(text)) > int64(room) {
			return nil, dispatch.Errorf("a command in the tour has at most %d bytes", maxCommandBytes)
		}
		args[i] = strings.Repeat(text, times)
		room -= len(args[i])
	}
	return args, nil
}
