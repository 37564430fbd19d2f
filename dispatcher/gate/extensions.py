"""The endings that mark a name as a file's.

A dot is not enough: `v1.2`, `conf.d`, `example.com` and `Acme.Web` are folders. An ending that is missing
here errs on the safe side, since a folder overlaps all that a file does.
"""

import os

_KNOWN = """
    adoc asm astro avif avro awk bash bat bazel bib bin bmp bz2 bzl c cabal cc cfg cjs clj cljc cljs cmake
    cmd cnf coffee conf cpp cr crt cs csproj cshtml css csv cts cu cue cxx dart diff dll doc dockerfile docx
    dot edn eex ejs el elm eot erb erl ex example exe exs f90 feature fish fs fsproj fsx gd gemspec gif gleam
    glsl go golden gql gradle graphql groovy gz h haml hbs hcl heex hh hpp hrl hs htm html http ico in inc
    ini ipynb j2 jar java jinja jinja2 jl jpeg jpg js json json5 jsonc jsonl jsonnet jsp jsx kt kts less
    liquid lisp lock log lua m map markdown md mdc mdx mjs mk ml mli mm mod mov mp3 mp4 mts mustache ndjson
    nim nix njk npy ogg otf parquet patch pbxproj pdf pem php pl plist pm png po pot pptx prisma properties
    props proto ps1 psm1 pug pxd py pyi pyx qmd r rake razor rb rego resx rkt rmd rs rst rtf s sass sbt scala
    scm scss sh sln snap so sol sql sqlite storyboard styl sum sv svelte svg swift tar tcl tex tf tfvars tgz
    thrift tmpl toml tpl ts tsv tsx ttf twig txt typ typed vb vhd vim vue wasm wav webm webmanifest webp wgsl
    woff woff2 xaml xhtml xib xls xlsx xml xsd xsl xz yaml yml zig zip zsh
"""
_EXTENSIONS = frozenset(f".{ending}" for ending in _KNOWN.split())


def has_file_extension(path: str) -> bool:
    """Return whether the path ends as the name of a file does, in any case of letters."""
    return os.path.splitext(path)[1].lower() in _EXTENSIONS
