-- +goose Up

-- The sessions of signed-in browsers. hash is the HMAC of the cookie's value under the server's token.
CREATE TABLE checkup.sessions (
    hash       bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
