use super::*; use std::collections::BTreeMap;
pub(super) fn run(diff:&Diff){
 let trials=costs::knob("TRIALS",200.0) as usize;
 for dir in std::env::var("HARNESS").unwrap().split(':'){
  let mut files:Vec<_>=std::fs::read_dir(dir).unwrap().map(|e|e.unwrap().path()).filter(|p|p.to_string_lossy().contains(".jfr")).collect(); files.sort();
  let mut stacks=Stacks::default(); let mut by:BTreeMap<String,Vec<Run>>=BTreeMap::new();
  for f in files{ let n=f.file_name().unwrap().to_string_lossy().split('-').next().unwrap().to_string(); if let Ok(r)=Run::read(&mut Input::open(&f),&mut stacks){by.entry(n).or_default().push(r);}}
  let code=Code::new(&stacks,&diff.config); let mut seed=88172645463325252u64;
  let mut draw=|v:&'_ Vec<Run>,n:usize|->Vec<usize>{let mut i:Vec<usize>=(0..v.len()).collect(); (0..n).map(|_|{seed^=seed<<13;seed^=seed>>7;seed^=seed<<17; i.swap_remove((seed>>20) as usize%i.len())}).collect()};
  println!("== {dir}");
  for n in [3,1]{ for (case,runs) in &by{ if runs.len()<n {continue}
   let t=if case=="base"{trials}else{trials/4}; let mut c:BTreeMap<String,usize>=BTreeMap::new(); let mut v=[0;3];
   for _ in 0..t{ let b=&by["base"]; let all:Vec<&Run>=if case=="base"{draw(b,2*n).into_iter().map(|i|&b[i]).collect()}else{let mut x:Vec<&Run>=draw(b,n).into_iter().map(|i|&b[i]).collect(); x.extend(draw(runs,n).into_iter().map(|i|&runs[i])); x};
    let r=diff.judge(Runs{all:&all,base:n},&code,None); v[r.verdict as usize]+=1;
    for f in &r.findings{*c.entry(format!("{}:{}{}",f.kind,if f.is_worse(){"+"}else{"-"},f.name.rsplit('.').next().unwrap())).or_default()+=1}
    if r.verdict==Verdict::Inconclusive {for f in &r.suspects{*c.entry(format!("?{}:{}",f.kind,f.name.rsplit('.').next().unwrap())).or_default()+=1}}
   }
   println!("{n}v{n} {case:7} pass {:3} REG {:5.1} inc {:3} | {}",v[0]*100/t,v[1] as f64*100.0/t as f64,v[2]*100/t,c.iter().map(|(k,x)|format!("{k} {:.0}",*x as f64*100.0/t as f64)).collect::<Vec<_>>().join(", "));
  }}
 }
 std::process::exit(0)
}
