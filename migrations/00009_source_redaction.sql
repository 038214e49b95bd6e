-- +goose Up

COMMENT ON COLUMN checkup.conversations.content_flags IS
    'Bit set: 1 messages, 2 user turn, 4 agent turn, 8 redacted at the source, 16 truncated at the source.';

-- Sets the two new flags as internal/screen/source_redaction.go does at import.
UPDATE checkup.conversations c SET content_flags = c.content_flags | (
    SELECT CASE
        WHEN bool_and(is_placeholder) FILTER (WHERE role = 'user' AND content <> '')
            OR bool_and(is_placeholder) FILTER (WHERE role = 'assistant' AND content <> '') THEN 8
        WHEN bool_or(is_placeholder OR line LIKE '%(litellm\_truncated%') THEN 16
        ELSE 0 END
    FROM string_to_table(rtrim(convert_from(c.body, 'UTF8'), E'\n'), E'\n') line,
        json_to_record(line::json) message (role text, content text),
        LATERAL (SELECT lower(btrim(content, E' \t\r\n"')) IN (
            'redacted-by-litellm', '__redacted__',
            '<fully masked due to failed mask function>', '<truncated due to size exceeding limit>', '<elided>',
            'redacted', '[redacted]', '<redacted>') is_placeholder) placeholder)
WHERE convert_from(c.body, 'UTF8') ~* 'redacted|litellm_truncated|<fully masked|<truncated due|<elided>';
