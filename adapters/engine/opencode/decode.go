package opencode

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"roundtable/adapters/engine/cli"
)

type event struct {
	Type  string
	Part  part
	Error errorPayload
}

type part struct {
	Text, Reason, Tool string
	State              struct {
		Status string
		Input  struct{ FilePath string }
	}
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

type errorPayload struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		ResponseHeaders map[string]string
	}
}

func newDecoder(s *cli.Stream) func([]byte) {
	return func(line []byte) {
		var e event
		_ = json.Unmarshal(line, &e) // A non-JSON line leaves Type empty and is ignored.
		switch e.Type {
		case "step_start":
			s.ResetText()
		case "text":
			s.AppendText(e.Part.Text)
		case "tool_use":
			handleToolUse(s, e.Part)
		case "step_finish":
			handleStepFinish(s, e.Part)
		case "error":
			s.FailTurn(convertError(e.Error))
		}
	}
}

func handleToolUse(s *cli.Stream, p part) {
	path := p.State.Input.FilePath
	if p.Tool == "write" || p.Tool == "edit" || p.Tool == "apply_patch" {
		s.ReportEdit(path)
		return
	}
	s.ReportRead(path)
	if p.State.Status == "completed" {
		s.RecordFilesRead(path)
	}
}

func handleStepFinish(s *cli.Stream, p part) {
	t := p.Tokens
	s.Usage = s.Usage.Add(cli.NewUsage(t.Input+t.Cache.Read+t.Cache.Write, t.Cache.Read, t.Cache.Write, t.Output+t.Reasoning))
	s.Usage.USD += p.Cost
	switch p.Reason {
	case "tool-calls", "unknown", "error": // Another step or an error event follows; otherwise the turn has no answer.
		s.CheckBudget()
	case "content-filter":
		s.FailTurn(cli.ReportedError{Message: "the content filter stopped the reply", HTTPStatus: http.StatusBadRequest, IsRefusal: true})
	default:
		s.Truncated = p.Reason != "stop"
		s.FinishTurn()
	}
}

func convertError(e errorPayload) cli.ReportedError {
	reported := cli.ReportedError{Message: cmp.Or(e.Data.Message, e.Name), HTTPStatus: e.Data.StatusCode}
	reported.RetryAfter, _ = time.ParseDuration(e.Data.ResponseHeaders["retry-after"] + "s")
	switch {
	case e.Name == "ProviderAuthError":
		reported.HTTPStatus = http.StatusUnauthorized
	case reported.Message == "Unexpected server error. Check server logs for details.":
		// opencode reports only this message when it has no credentials for the model's provider.
		reported = cli.ReportedError{Message: "it has no login for the model, or does not know the model", HTTPStatus: http.StatusUnauthorized}
	}
	return reported
}
