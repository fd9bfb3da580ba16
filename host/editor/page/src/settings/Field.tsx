// A labelled field, and the lists, maps and groups that hold more of them.

import type { ComponentChildren, JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import type { Control, Entry, Problem, Value } from "../api.ts";
import { session } from "../state/session.ts";
import { Icon, IconButton } from "../ui/Icon.tsx";
import { Words } from "../ui/Words.tsx";
import { entriesOf, isTrue, itemsOf, plain, text, textOf, withEntry } from "../values.ts";
import { bind, type Binding } from "./binding.ts";
import type { Complete } from "./completions.ts";
import { fits, menu, selectedIn } from "./menu.ts";
import { Scalar, type InputProps } from "./Scalar.tsx";

type FieldProps = { binding: Binding; complete: Complete; onChange: (value: Value | undefined) => void };

export function Field({ binding: { field, value, problems }, complete, onChange }: FieldProps): JSX.Element {
  const describedBy = useId();
  const [name, [control, ...otherControls]] = [field.names[0], field.controls];
  // The help of the manifest's own groups only lists their fields.
  const isOfManifest = session.forms.manifest.includes(field);
  const only = otherControls.length === 0 ? control : undefined;
  const input = { label: name, describedBy, isInvalid: problems.length > 0, value, complete, onChange };
  const title = (
    <span class="label">
      {name}
      {field.is_required && <span class="required">required</span>}
    </span>
  );
  if (only?.kind === "group" && fits(only, value)) {
    return (
      <fieldset>
        <legend>{title}</legend>
        {!isOfManifest && (
          <p class="help">
            <Words text={field.help} />
          </p>
        )}
        <Group {...input} control={only} problems={problems} />
      </fieldset>
    );
  }
  const isSwitch =
    only?.kind === "choice" &&
    only.choices[0]?.[0] === "true" &&
    !only.is_text &&
    field.default !== null &&
    fits(only, value);
  return (
    <div class="field" data-field={name}>
      {isSwitch ? (
        <label class="switch">
          {title}
          <input
            type="checkbox"
            role="switch"
            aria-describedby={describedBy}
            checked={isTrue(value ?? plain(field.default ?? ""))}
            onChange={({ currentTarget: { checked } }) =>
              onChange(String(checked) === field.default ? undefined : plain(String(checked)))
            }
          />
        </label>
      ) : (
        <>
          {title}
          <Input {...input} controls={field.controls} placeholder={field.default ?? undefined} />
        </>
      )}
      <div id={describedBy}>
        <Problems problems={problems} />
        <p class="help">
          <Words
            text={
              field.help +
              (/^[[{]./.test(field.default ?? "") && field.default !== "[]" ? ` Default: \`${field.default}\`.` : "")
            }
          />
        </p>
      </div>
    </div>
  );
}

export function Problems({ problems }: { problems: Problem[] }): JSX.Element {
  return (
    <>
      {problems.map(({ message, help }) => (
        <p class="problem">
          <Words text={help ? `${message}; ${help}` : message} />
        </p>
      ))}
    </>
  );
}

/** A value that may take several forms has a menu of its words and its kinds. */
function Input({ controls, ...input }: InputProps & { controls: Control[] }): JSX.Element {
  const { value, onChange } = input;
  const [picked, pick] = useState<Control>();
  const fitting = [
    ...controls.filter((control) => control === picked),
    ...(value || controls.length === 1 ? controls : []),
  ];
  // What fits no form is shown as it is written, so that it can be mended.
  const current = fitting.find((control) => fits(control, value)) ?? (value && { kind: "any" as const });
  const shown = current && current.kind !== "choice" && <Editor {...input} control={current} />;
  if (controls.length <= 1 && current?.kind !== "choice")
    return shown || <Editor {...input} control={{ kind: "any" }} />;

  const options = menu(controls);
  const selected = selectedIn(options, current, value);
  const choose = (position: number) => {
    pick(options[position]?.control);
    onChange(options[position]?.value);
  };
  return (
    <>
      <select
        class={selected < 0 ? "unset" : ""}
        aria-label={input.label}
        aria-describedby={input.describedBy}
        aria-invalid={input.isInvalid}
        value={selected}
        onChange={(event) => choose(Number(event.currentTarget.value))}
      >
        <option value={-1}>{input.placeholder ? `${input.placeholder} (default)` : "not set"}</option>
        {options.map(({ name, help }, position) => (
          <option value={position} title={help}>
            {name}
          </option>
        ))}
      </select>
      {shown}
    </>
  );
}

function Editor({ control, ...input }: InputProps & { control: Exclude<Control, { kind: "choice" }> }): JSX.Element {
  const { value, onChange, label } = input;
  const inner = { ...input, placeholder: undefined, isInvalid: false };
  if (control.kind === "group") return <Group {...input} control={control} problems={[]} />;
  if (control.kind === "list") {
    return (
      <Rows<Value | undefined>
        label={label}
        rows={itemsOf(value)}
        blank={undefined}
        onChange={(items) => onChange(items && { items })}
      >
        {(item, number, set) => (
          <Input {...inner} label={`${label} ${number}`} controls={control.items} value={item} onChange={set} />
        )}
      </Rows>
    );
  }
  if (control.kind === "map") {
    return (
      <Rows<Entry>
        label={label}
        rows={entriesOf(value)}
        blank={["", undefined]}
        onChange={(entries) => onChange(entries && { entries })}
      >
        {([key, item], number, set) => (
          <div class="pair">
            <Input
              {...inner}
              label={`${label} key ${number}`}
              controls={control.keys}
              value={key ? text(key) : undefined}
              onChange={(key) => set([textOf(key) ?? "", item])}
            />
            <Icon name="arrow" />
            <Input
              {...inner}
              label={`${label} value ${number}`}
              controls={control.values}
              value={item}
              onChange={(item) => set([key, item])}
            />
          </div>
        )}
      </Rows>
    );
  }
  return <Scalar key={control.kind} {...input} control={control} />;
}

function Group({
  control,
  value,
  problems,
  complete,
  onChange,
}: InputProps & { control: Control & { kind: "group" }; problems: Problem[] }): JSX.Element {
  const { bound, unknown, unplaced } = bind(value, control.fields, problems, []);
  return (
    <div class="group">
      <Problems problems={unplaced} />
      {[...bound, ...unknown].map((binding) => (
        <Field
          key={binding.field.names[0]}
          binding={binding}
          complete={complete}
          onChange={(inner) => onChange(withEntry(value, binding.key, inner))}
        />
      ))}
    </div>
  );
}

type RowsProps<Row> = {
  label: string;
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[] | undefined) => void;
  children: (row: Row, number: number, set: (row: Row) => void) => ComponentChildren;
};

function Rows<Row>({ label, rows, blank, onChange, children }: RowsProps<Row>): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const focus = (selector: string) => setTimeout(() => element.current?.querySelector<HTMLElement>(selector)?.focus());
  const add = () => {
    onChange([...rows, blank]);
    focus(":scope > .row:last-of-type :is(.cm-content, textarea, select, input)");
  };
  const remove = (index: number) => {
    onChange(rows.length > 1 ? rows.toSpliced(index, 1) : undefined);
    focus(":scope > .add-row");
  };
  return (
    <div class="rows" ref={element}>
      {rows.map((row, index) => (
        <div class="row">
          <div>{children(row, index + 1, (changed) => onChange(rows.with(index, changed)))}</div>
          <IconButton icon="close" label={`Remove ${label} ${index + 1}`} onClick={() => remove(index)} />
        </div>
      ))}
      <button type="button" class="add-row" aria-label={`Add to ${label}`} onClick={add}>
        <Icon name="add" />
        Add
      </button>
    </div>
  );
}
