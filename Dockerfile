FROM golang:1.27-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /checkup ./cmd/checkup

# No Postgres and no TeX: set CHECKUP_DATABASE_URL, as docker-compose.yml does.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /checkup /usr/local/bin/checkup
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/checkup"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
