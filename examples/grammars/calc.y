/* A calculator. calc.tokens spells its tokens. */
%token NUMBER NAME LET
%token POWER "**"
%nonassoc '<'
%left '+' '-'
%right POWER
%%
lines: %empty | lines line '\n' | lines error '\n' ;
line: expr { print($1); } | LET NAME '=' expr ;
expr: NUMBER
    | NAME
    | expr '<' expr
    | expr '+' expr
    | expr '-' expr
    | expr "**" expr
    | '(' expr ')'
    ;
