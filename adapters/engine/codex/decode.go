package codex

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"roundtable/adapters/engine/cli"
)

type event struct {
	Type, Message string
	Item          struct {
		Type, Text, Command, Status string
		Changes                     []struct{ Path string }
	}
	Error struct{ Message string }
	Usage struct {
		Input  int `json:"input_tokens"` // includes cached tokens
		Cached int `json:"cached_input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func newDecoder(s *cli.Stream) func([]byte) {
	return func(line []byte) {
		var e event
		_ = json.Unmarshal(line, &e) // A non-JSON line leaves Type empty and is ignored.
		switch e.Type + " " + e.Item.Type {
		case "item.completed agent_message":
			s.ResetText()
			s.AppendText(e.Item.Text)
		case "item.started command_execution":
			s.ReportRead(splitShellWords(e.Item.Command)...)
		case "item.completed command_execution":
			if e.Item.Status == "completed" {
				s.RecordFilesRead(splitShellWords(e.Item.Command)...)
			}
			s.CheckBudget()
		case "item.completed file_change":
			for _, change := range e.Item.Changes {
				s.ReportEdit(change.Path)
			}
			s.CheckBudget()
		case "error ": // Codex is about to retry, even if the error is permanent.
			switch reported := parseError(e.Message); {
			case reported.HTTPStatus == http.StatusUnauthorized:
				s.FailTurn(reported)
			case retryNoticePattern.MatchString(e.Message):
				s.ReportRetry(reported)
			}
		case "turn.failed ":
			s.FailTurn(parseError(e.Error.Message))
		case "turn.completed ":
			s.Usage = cli.NewUsage(e.Usage.Input, e.Usage.Cached, 0, e.Usage.Output)
			s.FinishTurn()
		}
	}
}

// splitShellWords tokenizes command. Codex does not report the files that it reads, so each token that names a file counts as
// read.
func splitShellWords(command string) []string {
	return strings.FieldsFunc(command, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`'"\;|&<>`, r)
	})
}

var (
	retryNoticePattern = regexp.MustCompile(`^Reconnecting\.\.\. \S+ \((.*)\)$`)
	httpStatusPattern  = regexp.MustCompile(`status"?:? ?(\d{3})\b`)
	authErrorPattern   = regexp.MustCompile(`Missing environment variable|(log|sign) in again`)
)

// parseError extracts the HTTP status from message, because Codex reports errors only as text.
func parseError(message string) cli.ReportedError {
	reported := cli.ReportedError{Message: retryNoticePattern.ReplaceAllString(message, "$1")}
	if match := httpStatusPattern.FindStringSubmatch(message); match != nil {
		reported.HTTPStatus, _ = strconv.Atoi(match[1])
	} else if authErrorPattern.MatchString(message) {
		reported.HTTPStatus = http.StatusUnauthorized
	}
	return reported
}
