"""A method for each built-in step. Written by `generate.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self


class BuiltInSteps(ABC):
    @abstractmethod
    def step(self, plugin: str, /, **options: Any) -> Self: ...
    def unroll(
        self,
        field: str | None = None,
        *,
        keep_parent_fields: bool | Sequence[str] | None = None,
        into: str | None = None,
        prefix: str | None = None,
        on_conflict: Literal["error", "item", "parent"] | None = None,
        index_field: str | None = None,
        on_empty: Literal["drop", "pass", "keep", "error"] | None = None,
        on_missing: Literal["drop", "pass", "keep", "error"] | None = None,
        on_other: Literal["error", "drop", "pass", "wrap"] | None = None,
        **settings: Any,
    ) -> Self:
        """One record per item of an array.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The array. `a[*].b` unrolls `a` in place and then `a.b`, and the `on_` options apply at each
                level.
            keep_parent_fields: `true`, or a list of paths to keep. Off, `order.lines` gives
                `{"order":{"lines":item}}`. Default: `False`.
            into: Where the item goes; the array itself is never copied. `.` makes the item the record, merged after
                any kept fields. Default: `field`.
            prefix: With `into: .`, put before each of the item's keys.
            on_conflict: With `into: .`, which value stays when the parent has one of the item's keys. Default:
                `'error'`.
            index_field: Gets the item's position, from 0.
            on_empty: For `[]`: no record, the record unchanged, one record with a null item and index, or a
                failure. Default: `'drop'`.
            on_missing: The same choices for a null or absent field. Default: `'drop'`.
            on_other: For any other value. `wrap` treats it as the only item. Default: `'error'`.
        """
        return self.step(
            "unroll",
            field=field,
            keep_parent_fields=keep_parent_fields,
            into=into,
            prefix=prefix,
            on_conflict=on_conflict,
            index_field=index_field,
            on_empty=on_empty,
            on_missing=on_missing,
            on_other=on_other,
            **settings,
        )

    def split_record(
        self,
        key: str | None = None,
        *,
        destination_key: str | None = None,
        keep_original_array: bool | None = None,
        ignore_if_missing: bool | None = None,
        ignore_if_empty: bool | None = None,
        **settings: Any,
    ) -> Self:
        """One record per item of an array, with all other fields.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            key: The array. A record without it passes unchanged.
            destination_key: Where the item goes. Default: `key`.
            keep_original_array: Keep the whole array too. No effect when the destination is `key`. Default:
                `False`.
            ignore_if_missing: When `key` holds something else, null included: on, the record passes unchanged; off,
                it passes without `key`, and the closing line counts it. Default: `False`.
            ignore_if_empty: The same for `[]`. Default: `False`.
        """
        return self.step(
            "split-record",
            key=key,
            destination_key=destination_key,
            keep_original_array=keep_original_array,
            ignore_if_missing=ignore_if_missing,
            ignore_if_empty=ignore_if_empty,
            **settings,
        )

    def join_records(self, key: str | None = None, *, max_items: int | None = None, **settings: Any) -> Self:
        """Joins consecutive records that differ in one field into one with an array.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            key: The field whose values are gathered into an array. A record without it, or one that goes round the
                step, ends the group and passes unchanged. The other fields are equal whatever their order and
                escapes; numbers must be spelt alike.
            max_items: The most items in one group. Default: `1000`.
        """
        return self.step("join-records", key=key, max_items=max_items, **settings)

    def field_zip(
        self,
        first: str | None = None,
        *,
        second: str | None = None,
        into: str | None = None,
        zips: Sequence[Mapping[str, Any]] | None = None,
        values_only: bool | None = None,
        pad: bool | None = None,
        on_missing: Literal["error", "pass"] | None = None,
        **settings: Any,
    ) -> Self:
        """Pairs two lists by position into a new list.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            first: A list. An object counts as the list of its entries.
            second: The list to pair it with.
            into: Gets the list of pairs. Default: `'zipped'`.
            zips: In place of those three: a list of `{first, second, into}`, applied in order.
            values_only: `[a, b]` in place of `{name: a, name: b}`. A name is the path's last key, or the entry's
                own key; a pair whose two names are equal fails the record. Default: `False`.
            pad: Go on to the end of the longer list, with nulls; an exhausted object adds no entry unless
                `values_only`. Off, stop at the shorter, and the closing line counts it. Default: `False`.
            on_missing: When a field is absent, or neither list nor object. `pass` applies no zip at all. Default:
                `'error'`.
        """
        return self.step(
            "field-zip",
            first=first,
            second=second,
            into=into,
            zips=zips,
            values_only=values_only,
            pad=pad,
            on_missing=on_missing,
            **settings,
        )

    def pivoter(
        self,
        field: str | None = None,
        *,
        into: str | None = None,
        remove_field: bool | None = None,
        copy_all_fields: bool | None = None,
        name_field: str | None = None,
        on_missing: Literal["error", "pass", "drop"] | None = None,
        **settings: Any,
    ) -> Self:
        """One record per item of a list, or entry of an object.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The list or object. An empty one makes no records; any other value fails the record.
            into: Where the item goes. Default: `field`.
            remove_field: With another `into`, leave the original out. Default: `False`.
            copy_all_fields: Off, the item is the record, and `into` and `name_field` are refused. Default: `True`.
            name_field: Gets the entry's key or, for a list, `field` as written. Must differ from `into`.
            on_missing: When the field is absent. Default: `'error'`.
        """
        return self.step(
            "pivoter",
            field=field,
            into=into,
            remove_field=remove_field,
            copy_all_fields=copy_all_fields,
            name_field=name_field,
            on_missing=on_missing,
            **settings,
        )

    def path_unroll(
        self,
        field: str | None = None,
        *,
        into: str | None = None,
        separator: str | None = None,
        file_field: str | None = None,
        file_into: str | None = None,
        keep_parent_fields: bool | Sequence[str] | None = None,
        **settings: Any,
    ) -> Self:
        """One record per prefix of a delimited string.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The path. A prefix runs to the end of a non-empty segment, so `/a//b/` gives `/a` and `/a//b`.
                Absent, null or without a segment, the record passes unchanged; any other non-string fails it.
            into: Gets the prefix. Default: `field`.
            separator: Literal, of any length. Default: `'/'`.
            file_field: A field holding a last segment. If the path does not end in that whole segment, one more
                record has it appended. Absent, null or empty, nothing is appended and `file_into` is not set.
            file_into: Set on the last record only: the file name or, with no `file_field`, the last segment.
                Default: `file_field`.
            keep_parent_fields: `false`, or a list of paths to keep. Default: `True`.
        """
        return self.step(
            "path-unroll",
            field=field,
            into=into,
            separator=separator,
            file_field=file_field,
            file_into=file_into,
            keep_parent_fields=keep_parent_fields,
            **settings,
        )

    def split_value(
        self,
        field: str | None = None,
        *,
        into: str | None = None,
        regex: str | None = None,
        keep_empty: bool | None = None,
        **settings: Any,
    ) -> Self:
        """One record per item of an array, or piece of a string.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The array or string. Absent, null or with nothing to emit, the record passes unchanged; any other
                value fails it.
            into: Where the piece goes. All other fields stay, `field` too when this differs. Default: `field`.
            regex: What separates the pieces of a string. Default: `','`.
            keep_empty: Emit empty pieces too. Default: `False`.
        """
        return self.step("split-value", field=field, into=into, regex=regex, keep_empty=keep_empty, **settings)

    def json_unroll(
        self,
        field: str | None = None,
        *,
        into: str | None = None,
        path: str | None = None,
        new_path: str | None = None,
        **settings: Any,
    ) -> Self:
        """Unrolls an array inside a document that a field holds, as JSON or as a string.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The document. A string stays a string, of compact JSON; one that is not JSON fails the record.
                Absent, null or empty, the record passes unchanged.
            into: Where each resulting document goes; when it differs, `field` stays. Default: `field`.
            path: The array, within the document. Absent, null or empty, the record passes unchanged; any other
                value fails it. Default: `'.'`.
            new_path: Where the item goes, within the document; when it differs, `path` is removed. Default: `path`.
        """
        return self.step("json-unroll", field=field, into=into, path=path, new_path=new_path, **settings)

    def unnest(
        self,
        unnest_key: str | None = None,
        *,
        keep_empty: bool | None = None,
        expand_fields: Literal["all"] | Sequence[str] | None = None,
        prefix: str | None = None,
        on_conflict: Literal["error", "item", "parent"] | None = None,
        recursive: bool | None = None,
        depth: int | None = None,
        sample: int | None = None,
        **settings: Any,
    ) -> Self:
        """One record per item of a list, or an object's fields copied to the top level.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            unnest_key: A list gives one record per item, in place. An object stays, and `expand_fields` are copied
                from it. An absent key or any other value fails the record.
            keep_empty: A top-level `[]` gives one record with null. Default: `False`.
            expand_fields: The object's fields to copy to the top level, or `all`. One that the object lacks becomes
                null. Default: `[]`.
            prefix: Put before the key of each field that is copied.
            on_conflict: Which value stays when the record has such a key already. Default: with `all`, `error`;
                with named fields, `item`, and the closing line counts it.
            recursive: Unnest items that are lists too, and expand items that are objects. Lists nested over 128
                deep fail the record. Default: `False`.
            depth: With `recursive`, the number of levels; the key's own value is level 1. Default: no limit.
            sample: Only the first N records that reach the step go on. Makes the step stateful.
        """
        return self.step(
            "unnest",
            unnest_key=unnest_key,
            keep_empty=keep_empty,
            expand_fields=expand_fields,
            prefix=prefix,
            on_conflict=on_conflict,
            recursive=recursive,
            depth=depth,
            sample=sample,
            **settings,
        )

    def parse_json(
        self,
        field: str | None = None,
        *,
        into: str | None = None,
        prefix: str | None = None,
        on_conflict: Literal["error", "item", "parent"] | None = None,
        **settings: Any,
    ) -> Self:
        """Replaces a string of JSON by its value.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The string. Absent or not a string, the record passes unchanged; not JSON, it fails.
            into: Where the value goes; when it differs, `field` stays. `.` removes `field` and merges an object's
                keys into the record. Default: `field`.
            prefix: With `into: .`, put before each of the object's keys.
            on_conflict: With `into: .`, which value stays when the record has one of the object's keys: `item` is
                the parsed one. Default: `'error'`.
        """
        return self.step("parse-json", field=field, into=into, prefix=prefix, on_conflict=on_conflict, **settings)

    def fields(
        self,
        *,
        keep: str | Sequence[str] | None = None,
        remove: str | Sequence[str] | None = None,
        rename: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> Self:
        """Keeps, removes and renames fields.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            keep: Paths to keep; the rest goes. Here and in `remove`, a key applied to an array applies to each
                item, and `a.b` also matches a key that is spelt `a.b`.
            remove: Paths to remove, after `keep`.
            rename: A map of old path to new, applied last and in order. With wildcards, the two may differ only
                after the last one. The new key goes last; if it exists, the record fails.
        """
        return self.step("fields", keep=keep, remove=remove, rename=rename, **settings)

    def zip_unroll(
        self,
        fields: str | Sequence[str] | None = None,
        *,
        separator: str | None = None,
        on_unequal: Literal["error", "pad", "truncate"] | None = None,
        index_field: str | None = None,
        **settings: Any,
    ) -> Self:
        """One record per position of parallel lists.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            fields: The lists, each of which is replaced by its item. A wildcard takes the matches that are arrays,
                and leaves the others. If all are empty there is no record, and the closing line counts it.
            separator: Strings in the fields that are named without a wildcard are split at this literal text.
            on_unequal: For lists that differ in length: a failure, nulls for the shorter, or a cut that the closing
                line counts. An absent or null field has length 0. Default: `'error'`.
            index_field: Gets the position, from 0.
        """
        return self.step(
            "zip-unroll", fields=fields, separator=separator, on_unequal=on_unequal, index_field=index_field, **settings
        )

    def tree_unroll(
        self,
        children: str | None = None,
        *,
        depth_field: str | None = None,
        name: str | None = None,
        path_field: str | None = None,
        max_depth: int | None = None,
        **settings: Any,
    ) -> Self:
        """One record per node of a tree.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            children: In each node, a list of its children or an object whose values they are. Absent, null or empty
                in a leaf. The record is the root, and each node comes out without this field.
            depth_field: Gets the depth; the root's is 0.
            name: In each node, its name for `path_field`. The child of an object is named by its key.
            path_field: Gets the list of names from the root down to this node, with null for one that has none.
            max_depth: A tree with a node deeper than this fails its record. Default: `256`.
        """
        return self.step(
            "tree-unroll",
            children=children,
            depth_field=depth_field,
            name=name,
            path_field=path_field,
            max_depth=max_depth,
            **settings,
        )

    def to_object(
        self,
        field: str | None = None,
        *,
        key: str | None = None,
        value: str | None = None,
        names: str | None = None,
        on_duplicate: Literal["error", "first", "last", "list"] | None = None,
        into: str | None = None,
        prefix: str | None = None,
        on_conflict: Literal["error", "item", "parent"] | None = None,
        **settings: Any,
    ) -> Self:
        """Turns a list of names and values into one object.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The list. Absent or null, the record passes unchanged; any other value fails it.
            key: In each item, the name: a string, or a number or boolean as it is spelt. Anything else fails the
                record. Default: `'key'`.
            value: In each item, the value; `.` is the whole item. With a wildcard, the first match, so `value.*`
                unwraps OTLP's. Absent gives null. Default: `'value'`.
            names: In place of `key` and `value`: a list of names in the record, or a wildcard path such as
                `columns[*].name`. The items are the values, and the lengths must agree.
            on_duplicate: For a name that comes twice: a failure, or one value, which the closing line counts.
                `list` makes every value a list. Default: `'error'`.
            into: Where the object goes; when it differs, `field` stays. `.` removes `field` and merges the object
                into the record. Default: `field`.
            prefix: With `into: .`, put before each name.
            on_conflict: With `into: .`, which value stays when the record has one of the names as a key. Default:
                `'error'`.
        """
        return self.step(
            "to-object",
            field=field,
            key=key,
            value=value,
            names=names,
            on_duplicate=on_duplicate,
            into=into,
            prefix=prefix,
            on_conflict=on_conflict,
            **settings,
        )

    def flatten(
        self,
        field: str | None = None,
        *,
        separator: str | None = None,
        prefix: str | None = None,
        depth: int | None = None,
        arrays: Literal["keep", "index"] | None = None,
        **settings: Any,
    ) -> Self:
        """Turns nested objects into keys such as `a.b.c`.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: Flatten only this field, whose keys take its place. Absent or null, the record passes unchanged.
                An empty object or array stays a value, and two values that would get one name fail the record.
                Default: `'.'`.
            separator: What joins the keys. Default: `'.'`.
            prefix: Put before each key that comes out of `field`; `""` lifts them as they are. Default: the field's
                key and the separator.
            depth: How many levels to take away. Default: no limit.
            arrays: Arrays stay values, or their items get keys such as `a.0.b`. Default: `'keep'`.
        """
        return self.step(
            "flatten", field=field, separator=separator, prefix=prefix, depth=depth, arrays=arrays, **settings
        )

    def decode(
        self,
        field: str | None = None,
        from_: Literal["base64", "hex", "url", "gzip", "zlib"]
        | Sequence[Literal["base64", "hex", "url", "gzip", "zlib"]]
        | None = None,
        *,
        into: str | None = None,
        **settings: Any,
    ) -> Self:
        """Decodes a string from base64, hex, URL encoding, gzip or zlib.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The string. Absent or null, the record passes unchanged; any other value fails it.
            from_: Any of `base64`, `hex`, `url`, `gzip` and `zlib`, applied in order. Base64 may have either
                alphabet, padding or none, and line breaks; `url` leaves `+` as it is. The result must be UTF-8, and
                fit in `limits.memory`.
            into: Where the text goes; when it differs, `field` stays. Default: `field`.
        """
        return self.step("decode", field=field, from_=from_, into=into, **settings)

    def extract(
        self,
        field: str | None = None,
        regex: str | None = None,
        *,
        on_mismatch: Literal["error", "pass", "drop"] | None = None,
        prefix: str | None = None,
        on_conflict: Literal["error", "item", "parent"] | None = None,
        **settings: Any,
    ) -> Self:
        """Makes fields of the named groups of a regular expression.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: The string, which stays. Absent or null, the record passes unchanged; any other value fails it.
            regex: Each named group of its first match, such as `(?<host>\\S+)`, becomes a string field of the
                record. One that took no part becomes null.
            on_mismatch: For a string that does not match: a failure, the record unchanged, or no record. The
                closing line counts each. Default: `'error'`.
            prefix: Put before each group's name.
            on_conflict: Which value stays when the record has such a key already: `item` is the group's. Default:
                `'error'`.
        """
        return self.step(
            "extract",
            field=field,
            regex=regex,
            on_mismatch=on_mismatch,
            prefix=prefix,
            on_conflict=on_conflict,
            **settings,
        )

    def drop(self, condition: str | None = None, **settings: Any) -> Self:
        """Removes the records for which a condition is true.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            condition: True removes the record, and the closing line counts it.
        """
        return self.step("drop", condition=condition, **settings)

    def set(
        self,
        field: str | None = None,
        *,
        value: str | float | bool | None = None,
        values: Mapping[str, str | float | bool] | None = None,
        **settings: Any,
    ) -> Self:
        """Writes the values of expressions to fields.

        It also takes the settings of every step, such as `id` and `on_error`.

        Args:
            field: Where the value goes.
            value: What it only picks or arranges is copied exactly.
            values: In place of those two: a map of path to expression. They are applied in order, so each sees what
                the ones before it wrote.
        """
        return self.step("set", field=field, value=value, values=values, **settings)
