package gemini

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"roundtable/adapters/engine/cli"
)

type event struct {
	Type, Role, Content, Status string

	ToolID     string `json:"tool_id"`
	ToolName   string `json:"tool_name"`
	Parameters struct {
		Path string `json:"file_path"`
	}
	Error struct{ Message string }
	Stats struct {
		Input  int `json:"input_tokens"` // includes cached tokens
		Cached int `json:"cached"`
		Output int `json:"output_tokens"`
		Total  int `json:"total_tokens"` // includes reasoning tokens
	}
}

func newDecoder(s *cli.Stream) func([]byte) {
	pathByToolID := map[string]string{} // pending tool calls
	return func(line []byte) {
		var e event
		_ = json.Unmarshal(line, &e) // A non-JSON line leaves Type empty and is ignored.
		switch e.Type {
		case "message":
			if e.Role == "assistant" {
				s.Truncated = false
				s.AppendText(e.Content)
			}
		case "error": // Gemini reports no finish reason. It reports an early stop, such as a detected loop, here, and then success.
			s.Truncated = true
		case "tool_use":
			if e.ToolName == "write_file" || e.ToolName == "replace" {
				s.ReportEdit(e.Parameters.Path)
				return
			}
			pathByToolID[e.ToolID] = e.Parameters.Path
			s.ReportRead(e.Parameters.Path)
		case "tool_result":
			if e.Status == "success" {
				s.RecordFilesRead(pathByToolID[e.ToolID])
			}
			delete(pathByToolID, e.ToolID)
			s.ResetText()
			s.CheckBudget()
		case "result":
			s.Usage = cli.NewUsage(e.Stats.Input, e.Stats.Cached, 0, max(e.Stats.Output, e.Stats.Total-e.Stats.Input))
			if e.Status == "success" {
				s.FinishTurn()
			} else {
				s.FailTurn(parseError(e.Error.Message))
			}
		}
	}
}

var (
	apiErrorPattern   = regexp.MustCompile(`(?s)^\[API Error: (.*)\].*`)
	retryAfterPattern = regexp.MustCompile(`retry (?:after|in) ([\d.]+m?s)`)
)

func parseError(message string) cli.ReportedError {
	reported := cli.ReportedError{Message: apiErrorPattern.ReplaceAllString(message, "$1")}
	if match := retryAfterPattern.FindStringSubmatch(message); match != nil {
		reported.RetryAfter, _ = time.ParseDuration(match[1])
	}
	if strings.Contains(message, "API key not valid") { // Google sends this with status 400.
		reported.HTTPStatus = http.StatusUnauthorized
	}
	return reported
}
