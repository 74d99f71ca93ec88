package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"roundtable/adapters/engine/cli"
	"roundtable/rt"
)

type event struct {
	Type, Subtype string
	Event         streamEvent
	Message       struct {
		Content []struct {
			Type, Name, Text string
			IsError          bool `json:"is_error"`
			Input            struct {
				Path string `json:"file_path"`
			}
		}
	}
	ToolResult struct{ File struct{ FilePath string } } `json:"tool_use_result"`

	Error       string
	Attempt     int
	RetryStatus int `json:"error_status"`
	RetryMillis int `json:"retry_delay_ms"`

	StructuredOutput json.RawMessage `json:"structured_output"`

	Result     string
	Errors     []string
	IsError    bool    `json:"is_error"`
	Status     int     `json:"api_error_status"`
	StopReason string  `json:"stop_reason"`
	ModelCalls int     `json:"num_turns"`
	USD        float64 `json:"total_cost_usd"`
	Usage      usage
}

type streamEvent struct {
	Type    string
	Message struct{ Usage usage }
	Usage   usage
	Block   struct{ Name string } `json:"content_block"`
	Delta   struct {
		Type, Text  string
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	}
}

type usage struct {
	Uncached   int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

// convertUsage returns an rt.Usage with the input token counts of u and outputTokens.
func (u usage) convertUsage(outputTokens int) rt.Usage {
	return cli.NewUsage(u.Uncached+u.CacheWrite+u.CacheRead, u.CacheRead, u.CacheWrite, outputTokens)
}

// With --json-schema, claude offers answerTool and validates its input. If the model ends without calling it, claude sends one
// message that starts with reminderPrefix.
const (
	answerTool     = "StructuredOutput"
	reminderPrefix = "[structured-output-enforce]"
)

// decoder holds the state of one turn.
type decoder struct {
	stream *cli.Stream
	// reportedErr holds error details from earlier events, used if the result is an error.
	reportedErr cli.ReportedError
	// message is the model's current message.
	message         modelMessage
	isInAnswerBlock bool
	// fallback is the reply if no call of answerTool is valid: the message before the reminder, or else the last invalid call.
	fallback    modelMessage
	wasReminded bool
}

// modelMessage is one response of the model. If callsAnswerTool is set, text is the input of that call.
type modelMessage struct {
	text, stopReason string
	callsAnswerTool  bool
}

func newDecoder(s *cli.Stream) func([]byte) { return (&decoder{stream: s}).decodeLine }

func (d *decoder) decodeLine(line []byte) {
	var e event
	_ = json.Unmarshal(line, &e) // Some fields vary in type between events; the others are still decoded.
	switch e.Type {
	case "stream_event":
		d.handleStreamEvent(e.Event)
	case "assistant":
		if e.Error == "authentication_failed" {
			d.reportedErr.HTTPStatus = http.StatusUnauthorized
		}
		for _, block := range e.Message.Content {
			if block.Name == "Edit" || block.Name == "Write" {
				d.stream.ReportEdit(block.Input.Path)
			} else if block.Type == "tool_use" && block.Name != answerTool {
				d.stream.ReportRead(block.Input.Path)
			}
		}
	case "user":
		d.handleUserEvent(e)
	case "system":
		if e.Subtype == "api_retry" {
			d.reportedErr.RetryAfter = handleRetry(d.stream, e)
		}
	case "result":
		d.handleResult(e)
	}
}

func (d *decoder) handleUserEvent(e event) {
	d.stream.RecordFilesRead(e.ToolResult.File.FilePath)
	for _, block := range e.Message.Content {
		switch {
		case strings.HasPrefix(block.Text, reminderPrefix) && !d.wasReminded && d.message.text != "":
			d.fallback, d.wasReminded = d.message, true
		case block.IsError && d.message.callsAnswerTool:
			if !d.wasReminded {
				d.fallback = d.message
			}
			d.stream.CheckBudget()
		}
	}
}

// handleRetry processes an api_retry event, and returns the retry delay if the status is 429.
func handleRetry(s *cli.Stream, e event) time.Duration {
	reported := cli.ReportedError{Message: e.Error, HTTPStatus: e.RetryStatus}
	if reported.HTTPStatus == http.StatusTooManyRequests {
		reported.RetryAfter = time.Duration(e.RetryMillis) * time.Millisecond
	}
	if reported.HTTPStatus == http.StatusUnauthorized && e.Attempt > 1 { // The first retry can refresh an expired token.
		s.FailTurn(reported)
	} else {
		s.ReportRetry(reported)
	}
	return reported.RetryAfter
}

func (d *decoder) handleStreamEvent(e streamEvent) {
	s := d.stream
	switch e.Type {
	case "message_start":
		d.message = modelMessage{}
		s.ResetText()
		s.Usage = s.Usage.Add(e.Message.Usage.convertUsage(0))
	case "content_block_start":
		if d.isInAnswerBlock = e.Block.Name == answerTool; d.isInAnswerBlock {
			d.message = modelMessage{callsAnswerTool: true}
			s.ResetText()
		}
	case "content_block_delta":
		if d.isInAnswerBlock || e.Delta.Type == "text_delta" && !d.message.callsAnswerTool {
			text := e.Delta.Text + e.Delta.PartialJSON
			d.message.text += text
			s.AppendText(text)
		}
	case "message_delta":
		s.Usage.Output += e.Usage.Output
		d.message.stopReason = e.Delta.StopReason
		if e.Delta.StopReason == "tool_use" && !d.message.callsAnswerTool { // No model call follows a valid answer.
			s.CheckBudget()
		}
	}
}

// normalStopReasons are the stop_reason values of a complete answer. A gateway may omit stop_reason.
var normalStopReasons = []string{"", "end_turn", "stop_sequence"}

func (d *decoder) handleResult(e event) {
	s := d.stream
	s.Usage = e.Usage.convertUsage(e.Usage.Output)
	s.Usage.USD = e.USD
	switch {
	case bytes.HasPrefix(e.StructuredOutput, []byte("{")):
		d.finishTurn(modelMessage{text: string(e.StructuredOutput)})
	case d.wasReminded, d.fallback.text != "" && e.Subtype == "error_max_structured_output_retries":
		d.finishTurn(d.fallback)
	case e.IsError:
		d.reportedErr.Message = cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)
		d.reportedErr.HTTPStatus = cmp.Or(e.Status, d.reportedErr.HTTPStatus)
		s.FailTurn(d.reportedErr)
	case e.ModelCalls == 0: // The text comes from the CLI, not from a model.
		s.FailTurn(cli.ReportedError{Message: e.Result, HTTPStatus: http.StatusBadRequest})
	case e.StopReason == "refusal":
		s.FailTurn(cli.ReportedError{Message: "the model refused to answer", IsRefusal: true})
	default:
		d.finishTurn(modelMessage{text: e.Result, stopReason: e.StopReason})
	}
}

func (d *decoder) finishTurn(answer modelMessage) {
	d.stream.ResetText()
	d.stream.AppendText(answer.text)
	d.stream.Truncated = !answer.callsAnswerTool && !slices.Contains(normalStopReasons, answer.stopReason)
	d.stream.FinishTurn()
}
