// WinForms boxes that hide their text, and do not all tell screen readers so. In C# 5.
// It prints its window's handle. Each line of stdin names a box to give the focus to, and is answered
// with "done". The window's title then ends with that box's handle.

using System;
using System.ComponentModel;
using System.Drawing;
using System.Runtime.InteropServices;
using System.Threading;
using System.Windows.Forms;

class Account
{
    public string Host { get; set; }

    [PasswordPropertyText(true)]
    public string Key { get; set; }
}

// A text box that is no edit control, and would draw its own dots.
class DrawnBox : Control
{
    protected override void WndProc(ref Message message)
    {
        const int WM_GETDLGCODE = 0x87, DLGC_HASSETSEL = 0x8;
        base.WndProc(ref message);
        if (message.Msg == WM_GETDLGCODE)
            message.Result = (IntPtr)DLGC_HASSETSEL;
    }
}

class Part : AccessibleObject
{
    readonly AccessibleRole role;
    readonly string name;
    readonly Part[] parts;
    public AccessibleStates States;

    public Part(AccessibleRole role, string name, params Part[] parts)
    {
        this.role = role;
        this.name = name;
        this.parts = parts;
    }

    public override AccessibleRole Role { get { return role; } }
    public override AccessibleStates State { get { return States; } }
    public override string Name { get { return name; } }
    public override int GetChildCount() { return parts.Length; }
    public override AccessibleObject GetChild(int index) { return parts[index]; }
}

// What a web page tells MSAA: a table whose rows have titles, and a text that is hidden.
class Page : Control
{
    static Part Row(string title, string text)
    {
        return new Part(AccessibleRole.Row, "", new Part(AccessibleRole.RowHeader, title), new Part(AccessibleRole.Cell, text));
    }

    class Parts : ControlAccessibleObject
    {
        readonly Part[] parts =
        {
            new Part(AccessibleRole.Table, "", Row("Town", "Nara"), Row("Password", "row-secret")),
            new Part(AccessibleRole.StaticText, "Hidden") { States = AccessibleStates.Invisible | AccessibleStates.Offscreen },
            new Part(AccessibleRole.StaticText, "Scrolled") { States = AccessibleStates.Offscreen },
        };

        public Parts(Control page) : base(page) { }
        public override int GetChildCount() { return parts.Length; }
        public override AccessibleObject GetChild(int index) { return parts[index]; }
    }

    protected override AccessibleObject CreateAccessibilityInstance() { return new Parts(this); }
}

class PasswordBoxes : Form
{
    const int EM_SETPASSWORDCHAR = 0xCC;

    readonly ToolStripTextBox tool = new ToolStripTextBox { Text = "tool-hunter2" };
    readonly DataGridView grid = new DataGridView { AllowUserToAddRows = false };
    readonly PropertyGrid properties = new PropertyGrid { PropertySort = PropertySort.Alphabetical };
    readonly RichTextBox rich = new RichTextBox { Text = "rich-hunter2", Multiline = false };
    readonly ComboBox combo = new ComboBox { Text = "combo-hunter2" };
    readonly DrawnBox drawn = new DrawnBox { Text = "drawn-hunter2" };
    readonly Label picture = new Label { Text = "Keypad" };
    readonly TextBox late = new TextBox { Text = "plain" };

    [DllImport("user32")]
    static extern IntPtr SendMessageW(IntPtr window, int message, IntPtr word, IntPtr number);

    [DllImport("user32")]
    static extern IntPtr GetWindow(IntPtr window, int relation);

    [DllImport("user32")]
    static extern IntPtr GetFocus();

    [DllImport("user32")]
    static extern IntPtr SetFocus(IntPtr window);

    PasswordBoxes()
    {
        Text = "Boxes";
        ClientSize = new Size(640, 580);
        tool.TextBox.UseSystemPasswordChar = true;
        Controls.Add(new ToolStrip(tool));
        grid.Columns.Add("user", "User");
        grid.Columns.Add("code", "Code");
        grid.Rows.Add("aoba", "");
        grid.EditingControlShowing += (sender, cell) => ((TextBox)cell.Control).UseSystemPasswordChar = true;
        properties.SelectedObject = new Account { Host = "sales", Key = "property-hunter2" };
        var top = 30;
        foreach (var control in new Control[] { late, rich, combo, drawn, picture, new Page(), grid, properties })
        {
            control.Bounds = new Rectangle(10, top, 400, control == grid ? 120 : control == properties ? 220 : 24);
            top = control.Bottom + 6;
            Controls.Add(control);
        }
        AddList(30, "Password", "list-hunter2", ColumnHeaderStyle.Clickable);
        AddList(110, "Password", "untitled-hunter2", ColumnHeaderStyle.None);
        AddList(190, "User", "lee", ColumnHeaderStyle.Clickable);
    }

    void AddList(int top, string title, string item, ColumnHeaderStyle titles)
    {
        var list = new ListView { View = View.Details, HeaderStyle = titles, Bounds = new Rectangle(420, top, 210, 70) };
        list.Columns.Add(title);
        list.Items.Add(item);
        Controls.Add(list);
    }

    protected override void OnShown(EventArgs shown)
    {
        const int FirstChild = 5;
        foreach (var edit in new[] { rich.Handle, GetWindow(combo.Handle, FirstChild) })
            SendMessageW(edit, EM_SETPASSWORDCHAR, (IntPtr)'*', IntPtr.Zero);
        Console.WriteLine(Handle.ToInt64());
        new Thread(() =>
        {
            for (string order; (order = Console.ReadLine()) != null; Console.WriteLine("done"))
                Invoke(new Action<string>(Obey), order);
            Environment.Exit(0);
        }).Start();
    }

    void Obey(string order)
    {
        switch (order)
        {
            case "tool": tool.Focus(); break;
            case "rich": rich.Focus(); break;
            case "combo": combo.Focus(); break;
            case "drawn": drawn.Focus(); break;
            case "picture": picture.Focus(); break;
            case "nothing": SetFocus(IntPtr.Zero); break;
            case "plain": late.Focus(); break;
            case "late": late.Focus(); late.PasswordChar = '*'; late.Text = "late-hunter2"; break;
            case "grid":
                grid.Focus();
                grid[1, 0].Value = "grid-hunter2";
                grid.CurrentCell = grid[1, 0];
                grid.BeginEdit(true);
                break;
            case "property":
                properties.Focus();
                properties.SelectedGridItem = properties.SelectedGridItem.Parent.GridItems["Key"];
                foreach (Control part in properties.Controls)
                    foreach (Control editor in part.Controls)
                        if (editor is TextBox)
                            editor.Focus();
                break;
        }
        Text = "Boxes " + GetFocus().ToInt64();
    }

    [STAThread]
    static void Main()
    {
        Application.EnableVisualStyles();
        Application.Run(new PasswordBoxes());
    }
}
