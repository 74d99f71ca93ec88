package migrations

// format2Renames lists the names that differ between formats 1 and 2, by the type of the JSON value that contains them. A rule is
// old[>new][:Type], where Type selects the rules for the key's value, or for each of its elements. Other names are unchanged.
var format2Renames = map[string]string{
	"ArgValue":   `Name>name Text>text`,
	"Attachment": `Name>name Bytes>size_bytes Ref>ref`,
	"Branch": `above>parent_ref:ParentRef place>location lodged>uses_existing_thread checkpoint:Checkpoint starter>creator
		review:Review plan>implementation:Implementation revision:Revision no_access>no_access_reason
		outsiders>allow_external_users implement>allow_implementation material>documents
		related>related_decisions:SearchResult rounds_left>auto_rounds_left motion>pending_item_text status>merge_status
		state>run_state started>started_at seats>participants:ParticipantState joined>joined_voters
		invites>invitations:Invitation round:Round turns:Turn notes>queued_notes:QueuedNote
		asked>pending_answers:PendingAnswer claims:Claim dismissed>dismissed_claims items:Item checked_findings:Claim
		judgement>review_result:ReviewResult fails>failed_review_count adopter>pending_adopter
		grace_until>grace_deadline spent>total_usage count>counters:Counters`,
	"Checkpoint": `spoken>from_participant`,
	"Citation":   `written>raw_path from>start_line to>end_line`,
	"Claim":      `citations:Citation checks:ClaimCheck strike:Override`,
	"ClaimCheck": `by>checker citations:Citation`,
	"Counters": `entries>entry_count turns>last_turn_id passes>round_count replies>reply_count speeches>round_reply_count
		claims>claim_count proposals>proposal_count records>record_count material>last_record_change_seq
		record>last_record_seq posted>last_posted_record_seq`,
	"Diff": `head:Revision files>file_count left_out>omitted_files:Omission unlisted>unlisted_count`,
	"Entry": `kind:EntryKind at>created_at by>author to>recipients reply:Reply pass>round_snapshot:Round item:Item
		before>previous_item:Item record:Record summary:Summary judgement>review_result:ReviewResult diff:Diff
		from>review_location`,
	"Exclusion":      `by>actor`,
	"Implementation": `reviewers:Participant`,
	"Input": `Key>key From>actor At>location Branch>branch ReplyTo>reply_to Text>text Remark>thread_reply Command>command
		Action>action Values>values:ArgValue Mentioned>mentioned Source>source_message:Checkpoint Files>files:Attachment
		Here>use_current_thread Private>private FromStartForm>from_start_form IsCommand>is_command
		EndsDescendants>ends_descendants`,
	"Invitation": `expires>expires_at`,
	"Item": `proposal>proposal_id work>implementation_id entry>opened_seq excluded>exclusions:Exclusion sealed>ballots_hidden
		ruling>override:Override`,
	"Omission":         `why>reason`,
	"Override":         `by>actor over>previous_outcome`,
	"ParentRef":        `place>location`,
	"Participant":      `evidence>draft_dir no_access>no_access_reason`,
	"ParticipantState": `evidence>draft_dir no_access>no_access_reason spent>total_usage last_speech>last_reply_usage`,
	"PendingAnswer":    `question>question_seq edits>is_implementation`,
	"Position":         `excerpt>is_excerpt first>initial_text`,
	"QueuedNote":       `by>author`,
	"Record":           `state>run_state items:Item seats>participants:ParticipantState spent>total_usage`,
	"Reply": `card>request_seq cut>truncated no_access>no_access_reason was>previous_position answers>referenced_participants
		claims:Claim citations:Citation opened>files_read`,
	"Review":           `diff:Diff earlier>previous_findings:Claim of_work>for_implementation`,
	"ReviewResult":     `opinions>reviewer_verdicts findings:Claim left_out>omitted_files:Omission`,
	"Revision":         `folders>top_level_dirs`,
	"Round":            `live>in_progress entry>start_seq slots>participants:RoundParticipant claims:Claim`,
	"RoundParticipant": `participant>name follows>sequential`,
	"SearchResult":     `place>location at>indexed_at`,
	"Summary":          `noun>kind place>location items:Item positions:Position excerpt>is_excerpt`,
	"Turn": `card>request_seq sees>last_visible_seq follows>sequential claims>claim_ids checked>has_parsed_checks
		unread>parse_error`,
	"EntryKind": `opened>branch_opened provided>document inherited>inherited_reply round_began>round_started steered>steering_note
		commented>comment questioned>question replied>reply failed>turn_failed heard>raw_reply struck>claim_struck
		proposed>item_opened voted>ballot polled>partial_tally reminded>reminder counted>item_closed yielded>moderator_prompt
		noticed>notice limited>warning recorded>record concluded>summary_sent merged>summary_received judged>review_result
		assigned>task_assigned patched>patch exported>export`,
}

// format2Phases maps the Phase values that differ. The old ones contain spaces, so they cannot be written as rules.
var format2Phases = map[string]string{"in review": "in_review", "passed review": "passed", "stopped for a person": "needs_input"}
