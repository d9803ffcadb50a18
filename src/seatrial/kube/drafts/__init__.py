"""Drafts journeys from an OpenAPI file, a HAR recording, or the routes in the manifests."""
