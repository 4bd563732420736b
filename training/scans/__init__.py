"""Scanned people: THuman, CAPE and any folder of meshes."""
